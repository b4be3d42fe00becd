#include "run/worker.h"

#include "run/health.h"

struct worker {
	steps_fn *steps;
	struct cell_run *run;
};

static int run_steps(void *argument)
{
	const struct worker *worker = argument;
	struct work *work = &worker->run->work;
	struct report *report = &worker->run->report;

	if (worker->steps(worker->run) < 0) {
		if (work->err->status == STATUS_FAILED)
			health_explain(work, &worker->run->spec);
		note("failed: %s", work->err->text);
		report->missing = work->own_wheels ? work->own_wheels->missing : NULL;
		report->error = arena_strdup(work->a, work->err->text);
		report->exit_status = work->err->status;
	}
	report->warnings = health_warnings(work);
	report->failed_upstream = work->has_failed_upstream;
	report->checks = work->checks;

	int status = report_save(work->a, report, work->dir, work->err) < 0 ? error_report(work->err) : 0;

	arena_release(work->a);
	return status;
}

int worker_start(struct task *task, steps_fn *steps, struct cell_run *run, const char *log)
{
	return task_start(task, run_steps, &(struct worker){ steps, run }, log, run->work.err);
}
