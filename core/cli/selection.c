#include "cli/selection.h"

#include "base/environ.h"
#include "base/machine.h"
#include "base/path.h"
#include "base/state.h"
#include "recipe/keys.h"
#include "wheel/version.h"

struct selector {
	struct invocation *call;
	struct axes given;
	bool probed;
	struct python python; /* the python3 on PATH; zeroed if there is none */
};

static int read_axis(struct invocation *call, enum flag flag, schema_rule *rule, struct strings *values)
{
	*values = flags_list(call->a, &call->flags, flag);
	if (flags_has(&call->flags, flag) && values->n == 0)
		return flags_refuse(flag, flags_value(&call->flags, flag), "names nothing", call->err);
	for (size_t i = 0; i < values->n; i++)
		if (rule(call->a, values->v[i]))
			return flags_refuse(flag, values->v[i], rule(call->a, values->v[i]), call->err);
	return 0;
}

static const struct python *default_python(struct selector *s)
{
	struct error ignored;

	if (!s->probed && python_probe(s->call->a, "python3", &s->python, &ignored) < 0)
		s->python = (struct python){ 0 };
	s->probed = true;
	return &s->python;
}

/* The installed torch, if it is a CUDA build of a version that an index can have. */
static const char *installed_torch(struct selector *s)
{
	const struct python *python = default_python(s);
	const char *version = python->torch_cuda ? version_public(s->call->a, python->torch_version) : NULL;

	return version && !rule_torch(s->call->a, version) ? version : NULL;
}

static const char *default_cuda(struct selector *s, const struct recipe *recipe, const struct strings *torch)
{
	struct cuda cuda;

	if (text_equal(recipe->cuda, "cpu"))
		return recipe->cuda;
	if (recipe->torch && torch->n == 1 && text_equal(torch->v[0], installed_torch(s)))
		return version_prefix(s->call->a, s->python.torch_cuda, 2);
	/* A toolkit of another major would not suit the recipe's default torch. */
	if (cuda_find_default(s->call->a, &cuda) &&
	    (s->given.torch.n || !recipe->torch || environ_value("CUDA_HOME") ||
	     version_meets(s->call->a, cuda.version, version_prefix(s->call->a, recipe->cuda, 1)) == 1))
		return version_prefix(s->call->a, cuda.version, 2);
	return recipe->cuda;
}

static int choose_archs(struct selector *s, const struct recipe *recipe, struct axes *axes)
{
	struct arena *a = s->call->a;
	const struct strings *flag = &s->call->flags.values[FLAG_ARCHS];
	const char *origin = flag->n ? "--archs" : "TORCH_CUDA_ARCH_LIST";
	const char *text = flag->n		     ? strings_join(a, flag, ";")
			   : recipe->archs_from_flag ? NULL
						     : environ_value(origin);
	bool is_native = text_equal(text, "native");

	if (text && !is_native)
		return archs_parse(a, text, &axes->archs, s->call->err) < 0 ? error_wrap(s->call->err, "%s", origin)
									    : 0;
	if (is_native ||
	    (!recipe->archs_from_flag && axes->platform.n == 1 && text_equal(axes->platform.v[0], machine_platform(a))))
		axes->archs = cuda_local_gpus(a);
	if (is_native && axes->archs.n == 0)
		return error_input(s->call->err, "%s is 'native', but this machine shows no GPU", origin);
	if (axes->archs.n == 0)
		axes->archs = recipe->archs;
	return 0;
}

static struct strings only(struct arena *a, const char *value)
{
	struct strings list = { 0 };

	STRINGS_ADD(a, &list, value);
	return list;
}

static int fill_defaults(struct selector *s, const struct recipe *recipe, struct axes *axes)
{
	struct arena *a = s->call->a;

	if (axes->python.n == 0 && !recipe->abi3 && !default_python(s)->version)
		return error_input(s->call->err, "there is no usable python3 on PATH; pass --python");
	if (axes->python.n == 0)
		axes->python = only(a, recipe->abi3 ? recipe->abi3 : version_prefix(a, s->python.version, 2));
	if (axes->torch.n == 0 && recipe->torch)
		axes->torch = only(a, installed_torch(s) ? installed_torch(s) : recipe->torch);
	if (axes->cuda.n == 0 && recipe->cuda)
		axes->cuda = only(a, default_cuda(s, recipe, &axes->torch));
	if (axes->platform.n == 0)
		axes->platform = only(a, machine_platform(a));
	return choose_archs(s, recipe, axes);
}

static int load(struct selector *s, const char *reference, const struct recipe **out)
{
	struct recipe *recipe = arena_alloc(s->call->a, sizeof *recipe);

	*out = recipe;
	return recipe_load(s->call->a, reference, &s->call->flags.values[FLAG_SET], recipe, s->call->err);
}

static int expand(struct selector *s, const struct recipe *recipe, struct axes axes, struct cells *cells)
{
	return fill_defaults(s, recipe, &axes) < 0 ? -1 : matrix_expand(s->call->a, recipe, &axes, cells, s->call->err);
}

/* An id has torch's minor only. The patch level is that of --torch or of a default with this minor, or else 0. */
static const char *torch_for_minor(struct selector *s, const struct recipe *recipe, const char *minor)
{
	struct strings known = { 0 };

	strings_extend(s->call->a, &known, &s->given.torch);
	STRINGS_ADD(s->call->a, &known, installed_torch(s));
	STRINGS_ADD(s->call->a, &known, recipe->torch);
	for (size_t i = 0; i < known.n; i++)
		if (version_meets(s->call->a, known.v[i], minor) == 1)
			return known.v[i];
	return minor;
}

static int select_by_id(struct selector *s, const char *id, const struct recipe **named, struct cells *cells)
{
	struct invocation *call = s->call;
	const struct recipe *recipe = NULL;
	struct cells found = { 0 };
	struct cell want;
	const char *name;

	if (cell_parse_id(call->a, id, &name, &want, call->err) < 0)
		return -1;
	for (size_t i = 0; i < call->flags.operands.n; i++)
		if (text_equal(named[i]->id, name))
			recipe = named[i];
	if (!recipe && load(s, name, &recipe) < 0)
		return -1;

	struct axes axes = { only(call->a, want.python),
			     only(call->a, want.torch ? torch_for_minor(s, recipe, want.torch) : NULL),
			     only(call->a, want.cuda),
			     only(call->a,
				  want.platform && !rule_platform(call->a, want.platform) ? want.platform : NULL),
			     { 0 } };

	if (expand(s, recipe, axes, &found) < 0)
		return -1;
	if (found.n != 1 || !text_equal(found.v[0].id, id))
		return error_input(call->err, "the recipe %s has no cell %s%s%s", name, id, found.n ? "; it has " : "",
				   found.n ? found.v[0].id : "");
	*ARRAY_PUSH(call->a, cells->v, cells->n) = found.v[0];
	return 0;
}

int selection_cells(struct invocation *call, struct cells *cells)
{
	const struct strings *operands = &call->flags.operands;
	const struct recipe **named = arena_alloc(call->a, operands->n * sizeof(const struct recipe *));
	struct strings ids = flags_list(call->a, &call->flags, FLAG_CELL);
	struct selector s = { .call = call };

	*cells = (struct cells){ 0 };
	if (read_axis(call, FLAG_PYTHON, rule_python, &s.given.python) < 0 ||
	    read_axis(call, FLAG_TORCH, rule_torch, &s.given.torch) < 0 ||
	    read_axis(call, FLAG_CUDA, rule_cuda, &s.given.cuda) < 0 ||
	    read_axis(call, FLAG_PLATFORM, rule_platform, &s.given.platform) < 0)
		return -1;
	if (operands->n == 0 && ids.n == 0)
		return error_input(call->err, "name a recipe; `cuwheel recipes` lists them");
	for (size_t i = 0; i < operands->n; i++) {
		size_t before = cells->n;

		if (load(&s, operands->v[i], &named[i]) < 0 || (ids.n == 0 && expand(&s, named[i], s.given, cells) < 0))
			return -1;
		if (ids.n == 0 && cells->n == before)
			note("%s has no cell for this selection: see its keys when, abi3 and cpu_variant",
			     named[i]->id);
	}
	for (size_t i = 0; i < ids.n; i++)
		if (select_by_id(&s, ids.v[i], named, cells) < 0)
			return -1;
	return cells->n ? matrix_settle(call->a, cells, call->err)
			: error_input(call->err, "the selection has no cell");
}

int selection_settings(struct invocation *call, const char *default_out, struct build_settings *settings)
{
	const struct flags *flags = &call->flags;
	const char *jobs = flags_value(flags, FLAG_JOBS), *memory = flags_value(flags, FLAG_MEMORY),
		   *deadline = flags_value(flags, FLAG_DEADLINE);
	const char *out = flags_value(flags, FLAG_OUT), *cache = flags_value(flags, FLAG_COMPILE_CACHE),
		   *index = flags_value(flags, FLAG_TORCH_INDEX);
	const char *count = jobs ? jobs : environ_value("MAX_JOBS");

	*settings = (struct build_settings){
		.out = path_absolute(call->a, out ? out : default_out),
		.compile_cache = cache ? path_absolute(call->a, cache) : state_path(call->a, "ccache"),
		.torch_index = index ? index : environ_value("CUWHEEL_TORCH_INDEX"),
		.force = flags_has(flags, FLAG_FORCE) || flags_has(flags, FLAG_RECOMPILE),
		.recompile = flags_has(flags, FLAG_RECOMPILE),
		.keep_work = flags_has(flags, FLAG_KEEP_WORK),
	};
	if (count && (!text_to_long(count, &settings->jobs) || settings->jobs < 1))
		return error_input(call->err, "%s: '%s' is not a number from 1 on", jobs ? "--jobs" : "MAX_JOBS",
				   count);
	if (memory && !text_to_bytes(memory, &settings->memory))
		return flags_refuse(FLAG_MEMORY, memory, "is not a size such as 16GB", call->err);
	if (deadline && !text_to_seconds(deadline, &settings->deadline))
		return flags_refuse(FLAG_DEADLINE, deadline, "is not a time such as 300s, 90m or 5.5h", call->err);
	if (deadline)
		settings->deadline += process_clock();
	return 0;
}
