#include "stages/work.h"

#include <sys/param.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "client/events.h"

struct work work_start(struct arena *a, const char *dir, const struct work_settings *settings, struct error *err)
{
	return (struct work){ a, err, dir, settings, machine_here(a), .checks.a = a };
}

int work_step(struct work *work, const char *step)
{
	note("== %s", step);
	return events_add(work->a, work->dir, EVENT_STEP, step, work->err);
}

const char *work_path(const struct work *work, const char *name)
{
	return path_join(work->a, work->dir, name);
}

int work_make_home(struct work *work)
{
	return dir_create(work_path(work, "home"), work->err) < 0 ? -1 : dir_create(work_path(work, "tmp"), work->err);
}

struct strings work_environment(const struct work *work)
{
	struct strings env = environ_scrubbed(work->a);

	environ_set(work->a, &env, "HOME", work_path(work, "home"));
	environ_set(work->a, &env, "TMPDIR", work_path(work, "tmp"));
	environ_set(work->a, &env, "PYTHONUNBUFFERED", "1");
	environ_set(work->a, &env, "PYTHONNOUSERSITE", "1");
	return env;
}

/* Kernel files differ so much that the queue must see them all, to start the longest first. */
long work_jobs(const struct work *work, const struct target *target)
{
	enum { KERNEL_FILES_IN_VIEW = 100, PER_CORE = 25 };
	long cores = work->settings->share.limits[SCOPE_RUN].cores;
	/* The files that wait may take a quarter of the processes that are left. */
	long in_view = MIN(MIN(KERNEL_FILES_IN_VIEW, PER_CORE * cores),
			   machine_spare_processes(work->a) / MACHINE_PROCESSES_PER_JOB);

	return cores + (target->archs.n && cores < KERNEL_FILES_IN_VIEW ? in_view : MIN(cores, in_view));
}

struct share work_share(struct arena *a, const struct work_settings *settings, const char *dir)
{
	struct share share = settings->share;

	share.cell = hash_number(a, dir);
	return share;
}

struct package_request work_packages(struct work *work, const struct build_spec *spec,
				     const struct strings *requirements)
{
	struct package_request request =
		packages_for(work->a, &spec->target, &work->toolchain.python, requirements, spec->torch_index);

	packages_borrow(work->settings->user_env, &request);
	packages_use_own(work->a, work->own_wheels, &request);
	return request;
}

struct package_request work_target_packages(struct work *work, const struct build_spec *spec,
					    const struct strings *requirements)
{
	struct package_request request = work_packages(work, spec, requirements);

	if (!target_runs_on(&spec->target, &work->machine)) {
		request.twin = request.base->executable;
		request.base = NULL;
	}
	return request;
}

struct cw_job work_hooks(struct work *work, struct build_spec *spec, const struct python_env *env)
{
	return (struct cw_job){
		.a = work->a,
		.err = work->err,
		.spec = spec,
		.work = work->dir,
		.environment = work_environment(work),
		.jobs = work_jobs(work, &spec->target),
		.cuda_home = work->toolchain.cuda.home,
		.site_packages = env ? env->site : NULL,
	};
}

const char *work_log_since(struct work *work, size_t start)
{
	size_t end;
	char *log;

	return file_read(work->a, WORK_LOG, &log, &end, ERROR_IGNORED) == 0 && end > start ? log + start : "";
}
