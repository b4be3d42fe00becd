#include "stages/link_check.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/regex.h"
#include "client/events.h"
#include "stages/launcher_setup.h"

/* Beside the build the check gets a work folder of its own, since it runs upstream's build too. */
#define SIDE "beside"

/* Gives the kernel that a line names, without spaces, which a demangler and an author set differently. */
static const char *kernel_in(const struct work *work, const char *pattern, const char *line)
{
	const char *name = regex_find(work->a, pattern, line);

	return name ? text_replace(work->a, name, " ", "") : NULL;
}

static struct strings provided_by(const struct work *work, const char *pattern, const struct strings *files)
{
	struct strings kernels = { 0 };

	for (size_t i = 0; i < files->n; i++) {
		const char *text = file_text(work->a, files->v[i]);
		struct strings lines = strings_split(work->a, text, "\n");

		for (size_t j = 0; j < lines.n; j++)
			if (!text_starts(text_trim(work->a, lines.v[j]), "//"))
				STRINGS_ADD(work->a, &kernels, kernel_in(work, pattern, lines.v[j]));
	}
	return kernels;
}

static int undefined_in(struct work *work, const char *object, struct strings *symbols)
{
	struct process process = { 0 };
	const char *binutils = work->toolchain.host.binutils, *output;

	STRINGS_ADD(work->a, &process.argv, binutils ? path_join(work->a, binutils, "nm") : "nm", "--undefined-only",
		    "--demangle", "--no-recurse-limit", object);
	if (process_output(work->a, process, &output, work->err) < 0)
		return -1;
	*symbols = strings_split(work->a, output, "\n");
	for (size_t i = 0; i < symbols->n; i++)
		symbols->v[i] =
			regex_find(work->a, "^\\s*(?:\\w )?(.*)", symbols->v[i]); /* This drops the symbol's kind. */
	return 0;
}

int link_check_run(struct upstream_build *build)
{
	struct work *work = build->work;
	const struct build_spec *spec = build->spec;
	const char *dispatcher = spec->compile.dispatcher, *pattern = spec->compile.kernel_pattern;
	struct strings symbols, problems = { 0 };
	size_t needed = 0;

	if (!dispatcher)
		return 0;
	if (work_step(work, "link-check") < 0 ||
	    backend_build(build, (struct pass){ .only = path_join(work->a, spec->tree, dispatcher) },
			  BACKEND_PASS_FOLDER) < 0)
		return -1;

	struct events events = events_read(work->a, work->dir);

	if (!events.only_object)
		return backend_blame(build, arena_printf(work->a, "upstream's build did not get as far as compiling %s",
							 dispatcher));
	if (undefined_in(work, events.only_object, &symbols) < 0)
		return -1;

	struct strings provided = provided_by(work, pattern, &events.deferred);

	for (size_t i = 0; i < symbols.n; i++) {
		const char *kernel = kernel_in(work, pattern, symbols.v[i]);

		needed += kernel != NULL;
		if (kernel && !strings_has(&provided, kernel))
			strings_printf(work->a, &problems, "the dispatcher needs %s, which no kernel file provides",
				       symbols.v[i]);
	}
	if (needed == 0)
		strings_push(work->a, &problems,
			     "the dispatcher needs no kernel that the plugin recognises; upstream has changed");
	checks_conclude(&work->checks, "early-link", &problems,
			"the %zu kernels that the dispatcher needs are in the %zu other files", needed,
			events.deferred.n);
	return checks_require(work->a, &work->checks, work->err);
}

int link_check_copy_tree(const struct upstream_build *build)
{
	struct work *work = build->work;

	return build->spec->compile.dispatcher
		       ? dir_copy(work->a, build->spec->tree, work_path(work, SIDE "/src"), work->err)
		       : 0;
}

static void send_output_to(int fd)
{
	fflush(NULL);
	dup2(fd, STDOUT_FILENO);
	dup2(fd, STDERR_FILENO);
}

/* The check's pass ends in a failure by design, so its output must stay apart from the build's. */
int link_check_run_beside(const struct upstream_build *build)
{
	struct work *work = build->work, side = *work;
	struct build_spec spec = *build->spec;
	struct upstream_build copy = { .work = &side, .spec = &spec, .env = build->env, .bridge = build->bridge };

	if (!spec.compile.dispatcher)
		return 0;
	side.dir = work_path(work, SIDE);
	spec.tree = work_path(&side, "src");

	const char *path = work_path(&side, "log");
	int log = file_open_to_share(work->a, path, work->err), usual = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	if (log < 0 || usual < 0)
		return error_errno(work->err, "can't write %s", path);
	send_output_to(log);

	int rc = work_make_home(&side) < 0 || launcher_set_up(&copy) < 0 ? -1 : link_check_run(&copy);
	struct events events = events_read(work->a, side.dir);
	const char *said = rc < 0 ? file_text(work->a, path) : NULL;

	send_output_to(usual);
	close(usual);
	work->checks = side.checks;
	work->has_failed_upstream = side.has_failed_upstream;
	work->has_blamed_source = side.has_blamed_source;
	/* Whichever of the two came second has taken the dispatcher from the cache. */
	for (size_t i = 0; i < events.file_count; i++)
		if (events_add_compile(work->a, work->dir, &events.files[i], rc < 0 ? ERROR_IGNORED : work->err) < 0)
			return -1;
	if (rc < 0)
		note("%s", said ? said : "");
	else
		dir_remove(side.dir);
	return rc;
}
