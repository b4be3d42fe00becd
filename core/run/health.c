#include "run/health.h"

#include "base/dir.h"
#include "base/regex.h"
#include "client/events.h"
#include "client/objects.h"
#include "os/process.h"
#include "os/state.h"
#include "toolchain/lending.h"
#include "toolchain/trial.h"

#define MOVE_STATE "set CUWHEEL_HOME to another folder"
/* make, ninja, CMake and -Wl give these a meaning. */
#define AWKWARD "[$,#;\"'`\\\\]"

/* Free space says nothing of a quota. */
static int try_folder(struct arena *a, const char *dir, const char *what, const char *remedy, struct error *err)
{
	enum { SIZE = 1 << 18 };
	const char *path = path_join(a, dir, arena_printf(a, "cuwheel-%s", machine_stamp(a)));
	struct arena scratch = { 0 };
	int rc = file_write_as(path, false, arena_alloc(&scratch, SIZE), SIZE, err);

	dir_remove(path);
	arena_release(&scratch);
	return rc == 0 ? 0
		       : error_set(err, "%s %s can't be written to (%s); make room there, or %s", what, dir,
				   regex_find(a, "[^:]*\\z", err->text) + 1, remedy);
}

int health_check(struct work *work, struct error *err)
{
	struct arena *a = work->a;

	if (strchr(work->dir, ':'))
		return error_set(err, "the state folder %s has a colon in its path, which PATH can't hold; " MOVE_STATE,
				 path_dir(a, path_dir(a, work->dir)));
	return try_folder(a, path_dir(a, work->dir), "the state's folder", MOVE_STATE, err);
}

/* A build has a temporary folder of its own. Only the installers use this one. */
static const char *closed_temporary_folder(struct arena *a)
{
	const char *dir =
		environ_value("TMPDIR") && file_is_dir(environ_value("TMPDIR")) ? environ_value("TMPDIR") : "/tmp";
	struct error err;

	return try_folder(a, dir, "the temporary folder", "set TMPDIR to another", &err) < 0 ? arena_strdup(a, err.text)
											     : NULL;
}

static const char *awkward_path(struct work *work)
{
	const char *mark = regex_find(work->a, AWKWARD, work->dir);

	return mark ? arena_printf(work->a,
				   "the state folder's real path %s has a '%s', which some build tools can't "
				   "take; " MOVE_STATE,
				   path_dir(work->a, path_dir(work->a, work->dir)), mark)
		    : NULL;
}

struct strings health_warnings(struct work *work)
{
	struct arena *a = work->a;
	const char *closed = work->toolchain.host.cxx ? objects_first_closed(a, work->settings->compile_cache) : NULL;
	struct strings lines = { 0 };

	strings_extend(a, &lines, &work->toolchain.remarks);
	STRINGS_ADD(a, &lines, awkward_path(work));
	STRINGS_ADD(a, &lines, closed_temporary_folder(a));
	if (closed)
		strings_printf(a, &lines, "the compile cache is only read, since %s can't be written to", closed);
	return lines;
}

static const char *broken_toolchain(struct work *work, const struct build_spec *spec)
{
	struct toolchain_request wanted = build_spec_toolchain(spec);
	struct error err;

	if (!work->toolchain.host.cxx || work->toolchain.cross.python ||
	    trial_run(work->a, &work->toolchain, &wanted, true, &err) <= TRIAL_LACKS_LIBRARIES)
		return NULL;
	return arena_printf(work->a, "%s; mend that, or set toolchain: pinned", err.text);
}

/* The environment of a build has all of its files, but they may have changed, as may those that a user lends to it. */
static const char *broken_torch(struct work *work)
{
	struct arena *a = work->a;
	const struct python_env *user_env = work->settings->user_env, *env = user_env ? user_env : &work->build_python;
	struct error err;

	if (!env->torch_dir ||
	    !regex_find(a, "^  File \".*/torch/|^(?:Import|OS)Error: .*\\blib(?:torch|c10)", file_text(a, WORK_LOG)) ||
	    process_run_quietly(a, PROCESS(a, lending_environment(a), env->program, "-I", "-B", "-c", "import torch"),
				&err) == 0)
		return NULL;
	return arena_printf(
		a, "torch itself does not import in %s (%s); %s", env->site, regex_find(a, "(?s:.*)^(.+)", err.text),
		user_env ? "install it there again" : arena_printf(a, "remove %s, and it is made anew", env->dir));
}

static const char *lack_of_processes(struct work *work)
{
	long spare = machine_spare_processes(work->a);

	if (spare == MACHINE_UNLIMITED ||
	    !regex_find(work->a, "Resource temporarily unavailable|[Cc]annot fork|can't start new thread",
			arena_printf(work->a, "%s\n%s", work->err->text, work_log_since(work, 0))))
		return NULL;
	return arena_printf(
		work->a,
		"no more processes could be started, and the limit leaves room for %ld now; lower --jobs, or "
		"raise `ulimit -u`",
		spare);
}

void health_explain(struct work *work, const struct build_spec *spec)
{
	struct error err;
	const char *fault = health_check(work, &err) < 0 ? err.text : lack_of_processes(work);

	if (!fault && regex_find(work->a, "No space left|quota exceeded|Read-only file", work->err->text))
		fault = closed_temporary_folder(work->a);
	if (!fault && work->has_failed_upstream && !work->has_blamed_source)
		fault = broken_toolchain(work, spec);
	if (!fault)
		fault = broken_torch(work);
	if (fault && !strstr(work->err->text, fault)) {
		error_put(work->err, STATUS_FAILED, "this machine is at fault: %s\nIt showed as: %s", fault,
			  regex_find(work->a, "\\A.*(?:(?<=:)\\n.*)?", work->err->text));
		work->has_failed_upstream = false;
	} else if (!fault && work->has_failed_upstream && !work->has_blamed_source && awkward_path(work)) {
		error_put(work->err, work->err->status, "%s\nA likely cause: %s", work->err->text, awkward_path(work));
	}
}
