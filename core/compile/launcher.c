#include "compile/launcher.h"

#include "base/dir.h"
#include "base/environ.h"
#include "base/machine.h"
#include "base/process.h"

#include "compile/command.h"
#include "compile/events.h"
#include "compile/inputs.h"
#include "wheel/build_id.h"

#define MISS_MARKER "CUWHEEL_MISS_MARKER"

struct launch {
	struct arena *a;
	struct policy policy;
	const char *compiler;
	bool is_nvcc, is_known; /* known: one of the cell's compilers, whose digests the cache has */
	struct strings words, env;
	struct error *err;
};

bool launcher_is_wanted(const char *argv0)
{
	return text_among(path_base(argv0), "nvcc " LAUNCHER_HOST_NAMES " " LAUNCHER_PREFIX " " LAUNCHER_MISS);
}

static int run(struct launch *l, struct strings argv)
{
	return process_status(l->a, &(struct process){ .argv = argv, .env = &l->env, .keep_stdin = true }, l->err);
}

/* The thread count is added behind ccache's back, so that it stays out of the hash. */
static int run_compiler(struct launch *l, struct strings argv)
{
	if (text_equal(path_base(argv.v[0]), "nvcc") && l->policy.threads > 1)
		strings_push(l->a, &argv, arena_printf(l->a, "--threads=%ld", l->policy.threads));
	return run(l, argv);
}

/* Depend mode only: by default ccache hashes `nvcc -E`, which shows one pass and misses edits to the others. */
static int run_cached(struct launch *l, const struct command *command, const char *findable, bool *reused)
{
	struct arena *a = l->a;
	const char *marker = arena_printf(a, "%s/miss/%s", l->policy.work, machine_stamp(a));
	struct strings argv = { 0 }, settings = { 0 };

	STRINGS_ADD(a, &settings, "CCACHE_DEPEND=1", "CCACHE_DIRECT=1",
		    "CCACHE_BASEDIR=", ("CCACHE_PREFIX=" LAUNCHER_MISS),
		    /* The tree was unpacked a moment ago, and SOURCE_DATE_EPOCH fixes the time. */
		    "CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime,time_macros",
		    arena_printf(a, "CCACHE_COMPILERCHECK=string:%s%s", l->policy.cache_salt, findable),
		    arena_printf(a, "CCACHE_DIR=%s", l->policy.cache_dir), arena_printf(a, MISS_MARKER "=%s", marker));
	if (l->policy.recompile)
		strings_push(a, &settings, "CCACHE_RECACHE=1");
	environ_update(a, &l->env, &settings);
	environ_set(a, &l->env, "CCACHE_DISABLE", NULL);
	/* ccache takes most -gencode flags for -g, and would then hash the current folder. */
	environ_set(a, &l->env, "CCACHE_NOHASHDIR", "1");
	environ_prepend(a, &l->env, "PATH", path_join(a, l->policy.work, "miss"));
	strings_push(a, &argv, l->policy.ccache);
	strings_extend(a, &argv, &command->argv);

	int status = run(l, argv);

	*reused = !file_exists(marker);
	dir_remove(marker);
	return status;
}

static int report(struct launch *l, const struct command *command, bool reused)
{
	for (size_t i = 0; i < command->cuda_sources + command->host_sources; i++)
		if (events_add_compile(l->a, l->policy.work, i < command->cuda_sources, reused, l->err) < 0)
			return -1;
	if (l->policy.only &&
	    events_add_only_object(l->a, l->policy.work, path_absolute(l->a, command->output), l->err) < 0)
		return -1;
	if (command->depfile)
		return inputs_note_outside(l->a, l->policy.work, command->depfile, l->err);
	if (command->kind != COMMAND_LINK || !command->output || !file_exists(command->output))
		return 0;

	int fd = file_open(l->a, command->output, l->err);
	const char *id = fd < 0 ? NULL : build_id_read(l->a, fd);

	return id ? events_add_link(l->a, l->policy.work, id, l->err) : 0;
}

static struct strings words_of(struct launch *l, const char *variable)
{
	const char *value = l->is_nvcc ? environ_get(&l->env, variable) : NULL;

	return strings_from_words(l->a, value ? value : "");
}

static int launch(struct launch *l)
{
	struct strings words = words_of(l, "NVCC_PREPEND_FLAGS"), last = words_of(l, "NVCC_APPEND_FLAGS"),
		       plain = { 0 };
	const char *dir = path_real(l->a, ".");
	struct arguments arguments;
	bool reused = false;

	strings_extend(l->a, &words, &l->words);
	strings_extend(l->a, &words, &last);
	if (arguments_parse(l->a, &words, l->is_nvcc, &arguments, l->err) < 0)
		return -1;

	struct command command =
		command_rewrite(l->a, &l->policy, l->compiler, l->is_nvcc, &arguments, dir ? dir : "/");

	if (command.kind == COMMAND_QUERY) {
		strings_push(l->a, &plain, l->compiler);
		if (l->is_nvcc && !arguments_find(&arguments, "-ccbin --compiler-bindir"))
			STRINGS_ADD(l->a, &plain, "-ccbin", l->policy.cxx);
		strings_extend(l->a, &plain, &l->words);
		return run(l, plain);
	}
	if (l->policy.only && command.kind != COMMAND_OBJECT)
		return error_set(l->err, "the first pass ends here, as planned");
	/* With no object there, the build system asks for it again in the next pass. */
	if (l->policy.only && !text_equal(path_real(l->a, command.source), l->policy.only))
		return events_add_put_off(l->a, l->policy.work, path_absolute(l->a, command.source), l->err);
	/* They are on the command line now, where the arch list and the cache apply to them. */
	environ_set(l->a, &l->env, "NVCC_PREPEND_FLAGS", NULL);
	environ_set(l->a, &l->env, "NVCC_APPEND_FLAGS", NULL);
	process_log(l->a, &(struct process){ .argv = command.argv });

	bool cacheable = command.kind == COMMAND_OBJECT && l->is_known && l->policy.ccache &&
			 !inputs_are_hidden_in(l->a, command.source);
	int status = cacheable ? run_cached(l, &command, inputs_findable(l->a, l->policy.work, &arguments), &reused)
			       : run_compiler(l, command.argv);

	return status == 0 ? report(l, &command, reused) : status;
}

static void choose_compiler(struct launch *l, const char *program)
{
	const char *name = path_base(program), *found = path_find_program(l->a, program),
		   *real = found ? path_real(l->a, found) : NULL;
	const char *own = text_equal(name, "nvcc") ? l->policy.nvcc : strstr(name, "++") ? l->policy.cxx : l->policy.cc;

	l->is_nvcc = text_equal(name, "nvcc");
	l->is_known = own && ((real && path_below(real, l->policy.work) && launcher_is_wanted(real)) ||
			      text_equal(real, path_real(l->a, own)));
	l->compiler = l->is_known ? own : program;
}

/* The real compilers must not find the launcher under their names. */
static void leave_launcher_behind(struct launch *l)
{
	const char *path = environ_get(&l->env, "PATH");
	struct strings dirs = strings_split(l->a, path ? path : "/usr/bin:/bin", ":"), kept = { 0 };

	for (size_t i = 0; i < dirs.n; i++)
		if (!text_equal(dirs.v[i], path_join(l->a, l->policy.work, "bin")) &&
		    !text_equal(dirs.v[i], path_join(l->a, l->policy.work, "cuda/bin")))
			strings_push(l->a, &kept, dirs.v[i]);
	environ_set(l->a, &l->env, "PATH", strings_join(l->a, &kept, ":"));
}

static int dispatch(struct launch *l, char **argv)
{
	const char *self = machine_started_as(), *name = path_base(argv[0]);
	bool is_prefix = text_among(name, LAUNCHER_PREFIX " " LAUNCHER_MISS);

	if (policy_load(l->a, self, &l->policy, l->err) < 0)
		return -1;
	if (is_prefix && !argv[1])
		return error_input(l->err, "%s needs a compiler to run", name);
	leave_launcher_behind(l);
	if (text_equal(name, LAUNCHER_MISS)) {
		strings_push_array(l->a, &l->words, (const char *const *)argv + 1);
		if (environ_value(MISS_MARKER) && file_append(environ_value(MISS_MARKER), "", l->err) < 0)
			return -1;
		return run_compiler(l, l->words);
	}
	choose_compiler(l, is_prefix ? argv[1] : self);
	strings_push_array(l->a, &l->words, (const char *const *)argv + 1 + is_prefix);
	return launch(l);
}

int launcher_main(char **argv)
{
	struct arena a = { 0 };
	struct error err;
	int status = dispatch(&(struct launch){ .a = &a, .env = environ_all(&a), .err = &err }, argv);

	arena_release(&a);
	return status < 0 ? error_report(&err) : status;
}
