#include "run/worker.h"

#include "run/health.h"
#include "stages/porting.h"

struct worker {
	steps_fn *steps;
	struct cell_run *run;
};

static void look_for_rules(struct work *work, struct report *report)
{
	struct strings more = porting_find(work);

	report->has_new_rules = more.n;
	strings_extend(work->a, &report->porting_rules, &more);
}

static int run_steps(void *argument)
{
	const struct worker *worker = argument;
	struct work *work = &worker->run->work;
	struct report *report = &worker->run->report;

	work->porting_rules = report->porting_rules;
	if (worker->steps(worker->run) < 0) {
		if (work->err->status == STATUS_FAILED && work->build_python.program)
			look_for_rules(work, report);
		if (work->err->status == STATUS_FAILED && !report->has_new_rules)
			health_explain(work, &worker->run->spec);
		note("failed: %s", work->err->text);
		report->missing = work->own_wheels ? work->own_wheels->missing : NULL;
		report->error = arena_strdup(work->a, work->err->text);
		report->exit_status = work->err->status;
	}
	report->ported = work->ported;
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
