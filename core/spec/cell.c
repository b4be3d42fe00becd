#include "spec/cell.h"

#include "base/environ.h"
#include "base/path.h"
#include "base/regex.h"
#include "toolchain/host.h"
#include "wheel/version.h"

struct pins cell_pins(struct arena *a, const struct cell *cell)
{
	return pins_for(a, &cell->target, cell->recipe->smoke.needs_driver_stub, cell->recipe->headers.n > 0);
}

bool cell_is_rehost(const struct cell *cell)
{
	return cell->recipe->source.kind == SOURCE_WHEEL;
}

bool cell_is_abi3(const struct cell *cell)
{
	return cell->recipe->abi3 && !text_ends(cell->target.python, "t");
}

static const char *without_dots(struct arena *a, const char *version)
{
	return text_replace(a, version, ".", "");
}

static const char *expand_template(struct arena *a, const struct cell *cell, const char *template)
{
	const char *cuda = cell->target.cuda && !target_is_cpu(&cell->target) ? cell->target.cuda : "",
		   *torch = cell->target.torch ? version_prefix(a, cell->target.torch, 2) : "";
	const char *const fields[][2] = {
		{ "{cuda}", cuda },
		{ "{cuda_major}", *cuda ? version_prefix(a, cuda, 1) : "" },
		{ "{cuda_nodot}", without_dots(a, cuda) },
		{ "{torch}", torch },
		{ "{torch_nodot}", without_dots(a, torch) },
		{ "{cxx11abi}", target_has_cxx11_abi(&cell->target) ? "TRUE" : "FALSE" },
	};

	if (target_is_cpu(&cell->target))
		template = text_replace(a, text_replace(a, template, "cuda{cuda", "cu{cuda"), "cu{cuda", "cpu{cuda");
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		template = text_replace(a, template, fields[i][0], fields[i][1]);
	return template;
}

static const char *full_version(struct arena *a, const struct cell *cell)
{
	const struct recipe *recipe = cell->recipe;
	const char *local = recipe->local_version;

	if (!local && cell_is_rehost(cell))
		local = recipe->source.wheel.version + strcspn(recipe->source.wheel.version, "+");
	if (!local)
		local = arena_printf(a, "%s%s", cell->target.cuda ? "cu{cuda_major}" : "",
				     cell->target.torch ? "torch{torch}cxx11abi{cxx11abi}" : "");

	struct strings parts = strings_split(
		a, arena_printf(a, "%s.%s", expand_template(a, cell, local), recipe->label ? recipe->label : ""),
		"+-_.");

	return parts.n ? arena_printf(a, "%s+%s", recipe->version, strings_join(a, &parts, ".")) : recipe->version;
}

void cell_name(struct arena *a, struct cell *cell)
{
	const struct recipe *recipe = cell->recipe;
	const char *python = arena_printf(a, "cp%s", without_dots(a, cell->target.python));

	if (cell_is_rehost(cell)) {
		cell->wheel = recipe->source.wheel;
	} else {
		cell->wheel = (struct wheel_name){ .distribution = name_for_file(a, recipe->name),
						   .python = text_before(a, python, "t"),
						   .abi = cell_is_abi3(cell) ? "abi3" : python,
						   .platform = cell->target.platform };
		cell->target.glibc = target_is_linux(&cell->target) ? recipe->manylinux : NULL;
		if (cell->target.glibc)
			cell->wheel.platform =
				arena_printf(a, "manylinux_%s%s", text_replace(a, recipe->manylinux, ".", "_"),
					     strchr(cell->target.platform, '_'));
	}
	cell->wheel.version = full_version(a, cell);
	cell->id = cell_id_with_torch(a, cell, cell->target.torch ? version_prefix(a, cell->target.torch, 2) : NULL);
}

const char *cell_id_with_torch(struct arena *a, const struct cell *cell, const char *torch)
{
	struct strings parts = { 0 };

	if (cell_is_rehost(cell))
		return arena_printf(a, "%s/%s-%s-%s", cell->recipe->id, cell->wheel.python, cell->wheel.abi,
				    cell->wheel.platform);
	strings_push(a, &parts, cell->wheel.abi);
	if (torch)
		strings_printf(a, &parts, "torch%s", torch);
	if (cell->target.cuda)
		strings_push(a, &parts, target_cuda_tag(a, cell->target.cuda));
	strings_push(a, &parts, cell->target.platform);
	return arena_printf(a, "%s/%s", cell->recipe->id, strings_join(a, &parts, "-"));
}

int cell_parse_id(struct arena *a, const char *id, const char **recipe, struct target *axes, struct error *err)
{
	const char *minor = regex_find(a, "/cp3(\\d+t?)-", id), *cuda = regex_find(a, "/.*-cu(\\d\\d\\d)-", id);

	*recipe = regex_find(a, "\\A([^/]+)/[^/]+-[^/]+\\z", id);
	if (!*recipe)
		return error_input(err, "'%s' is not a cell's id, such as NAME/cp313-torch2.13-cu130-linux_x86_64", id);
	*axes = (struct target){
		.python = minor ? arena_printf(a, "3.%s", minor) : NULL,
		.torch = regex_find(a, "/.*-torch(\\d+\\.\\d+(?:\\.\\d[\\w.]*)?)-", id),
		.cuda = cuda ? arena_printf(a, "%.2s.%s", cuda, cuda + 2) : regex_find(a, "/.*-(cpu)-", id),
		.platform = regex_find(a, "-((?:linux|win)_\\w+)\\z", id),
	};
	return 0;
}

const char *cell_wheel_path(struct arena *a, const struct cell *cell, const char *dir)
{
	return path_join(a, dir, wheel_name_format(a, &cell->wheel));
}

const char *cell_slug(struct arena *a, const struct cell *cell)
{
	return text_replace(a, cell->id, "/", "-");
}

const char *cell_axis(const struct cell *cell, const char *axis)
{
	return text_equal(axis, "package") ? cell->recipe->id : target_axis(&cell->target, axis);
}

bool cell_meets(struct arena *a, const struct cell *cell, const char *axis, const char *condition)
{
	return text_equal(axis, "package") ? path_matches(condition, cell->recipe->id)
					   : target_meets(a, &cell->target, axis, condition);
}

/* An empty list asks for nothing. */
static bool meets_any(struct arena *a, const struct cell *cell, const char *axis, const struct strings *conditions)
{
	for (size_t i = 0; i < conditions->n; i++)
		if (cell_meets(a, cell, axis, conditions->v[i]))
			return true;
	return conditions->n == 0;
}

bool cell_matches(struct arena *a, const struct cell *cell, const struct condition *when)
{
	for (enum axis axis = 0; axis < AXES; axis++)
		if (!meets_any(a, cell, axis_names[axis], &when->axes.of[axis]))
			return false;
	return !when->is_never_met && meets_any(a, cell, "package", &when->packages);
}

struct strings cell_build_variables(struct arena *a, const struct cell *cell)
{
	struct strings given = { 0 }, env = { 0 };

	environ_inherit(a, &given, CELL_USER_VARIABLES);
	for (size_t i = 0; i < given.n; i++) {
		const char *name = text_before(a, given.v[i], "="), *value = environ_get(&given, name);

		value = host_without_activation(a, value);
		environ_set(a, &env, name, *text_trim(a, value) ? value : NULL);
	}
	environ_update(a, &env, &cell->recipe->env);
	if (target_is_cpu(&cell->target))
		environ_update(a, &env, &cell->recipe->cpu_env);
	strings_sort(&env);
	return env;
}
