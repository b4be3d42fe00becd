#include "build/runner.h"

#include "base/dir.h"
#include "base/machine.h"
#include "base/state.h"
#include "base/task.h"
#include "build/diagnose.h"
#include "build/steps.h"

#define REFRESH_SECONDS 0.1

struct run {
	struct arena *a;
	const struct build_settings *settings;
	const struct run_observer *observer;
	steps_fn *steps;
	struct outcome *outcome;
	const char *work;
};

/* In the cell's process. */
static int work_on_cell(void *argument)
{
	const struct run *run = argument;
	struct arena a = { 0 };
	struct error err;
	struct cw_job job;
	json_t *report = json_owned(&a, json_object());

	job_init(&job, &a, run->settings, run->outcome->cell, run->work, &err);
	job.source_id = json_get_text(run->outcome->report, "source_id");
	if (run->steps(&job, report) < 0) {
		note("failed: %s", err.text);
		json_put_text(report, "error", err.text);
		json_object_set_new(report, "exit", json_integer(err.status));
	}
	json_object_set(report, "checks", job.checks);

	int status =
		json_to_file(&a, path_join(&a, run->work, "report.json"), report, &err) < 0 ? error_report(&err) : 0;

	arena_release(&a);
	return status;
}

static void fail(struct run *run, enum status status, const char *text)
{
	run->outcome->status = status;
	run->outcome->error = arena_strdup(run->a, text);
}

static bool is_past_deadline(const struct run *run)
{
	return run->settings->deadline > 0 && process_clock() >= run->settings->deadline;
}

static bool must_stop(struct run *run)
{
	struct error ignored;

	if (!task_interrupt() && !is_past_deadline(run))
		return false;
	fail(run, task_interrupt() ? STATUS_FAILED : STATUS_DEADLINE,
	     task_interrupt() ? "cancelled" : "the deadline passed");
	if (file_append(run->outcome->log, arena_printf(run->a, "\nstopped: %s\n", run->outcome->error), &ignored) < 0)
		run->outcome->log = NULL;
	return true;
}

static void collect(struct run *run, int exit_status)
{
	struct outcome *outcome = run->outcome;
	json_t *report = json_from_file(run->a, path_join(run->a, run->work, "report.json"));
	const char *step = outcome->events.step ? outcome->events.step : "start",
		   *error = json_get_text(report, "error");

	if (!report) {
		const char *how = exit_status > 128 ? arena_printf(run->a, "crashed (%s)", strsignal(exit_status - 128))
						    : arena_printf(run->a, "ended with status %d", exit_status);
		const struct plugin *plugin = outcome->cell->recipe->plugin;

		fail(run, STATUS_FAILED,
		     arena_printf(run->a, "the cell's process %s in the step %s%s%s", how, step,
				  plugin ? ", with plugin " : "", plugin ? plugin->name : ""));
		return;
	}
	json_object_update(outcome->report, report);
	if (!error)
		return;

	const char *cause =
		text_equal(step, "compile") || (text_equal(step, "link-check") && !outcome->events.only_object)
			? diagnose_log(run->a, outcome->log)
			: NULL;

	fail(run, (enum status)json_get_long(report, "exit"),
	     cause ? arena_printf(run->a, "%s:\n%s", error, cause) : error);
}

static void watch(struct run *run, struct task *task)
{
	struct outcome *outcome = run->outcome;
	double start = process_clock() - outcome->seconds;

	for (bool ended = false; !ended;) {
		struct arena scratch = { 0 };

		ended = task_wait(task, REFRESH_SECONDS);
		if (!ended && (task_interrupt() || is_past_deadline(run))) {
			task_cancel(task);
			ended = must_stop(run);
		}
		outcome->seconds = process_clock() - start;
		outcome->events = events_read(ended ? run->a : &scratch, run->work);
		run->observer->progress(run->observer->context, outcome);
		arena_release(&scratch);
	}
	if (!outcome->error)
		collect(run, task->exit_status);
}

static void keep_work(struct run *run)
{
	const char *kept = state_path(run->a, "kept/%s", cell_slug(run->a, run->outcome->cell));
	struct error ignored;

	dir_remove(kept);
	if (dir_create(path_dir(run->a, kept), &ignored) == 0 && file_rename(run->work, kept, &ignored) == 0)
		json_put_text(run->outcome->report, "work", kept);
}

static void run_cell(struct run *run, bool is_last_pass)
{
	struct outcome *outcome = run->outcome;
	const char *broken = outcome->cell->recipe->plugin_failure;
	struct arena work = { 0 };
	struct error err;
	struct task task;

	if (dir_create(path_dir(run->a, outcome->log), &err) < 0 ||
	    (broken && file_append(outcome->log, broken, &err) < 0)) {
		fail(run, err.status, err.text);
	} else if (broken) {
		fail(run, STATUS_FAILED, broken);
	} else if (!must_stop(run)) {
		if (state_scratch_dir(&work, outcome->cell->recipe->id, &run->work, &err) < 0 ||
		    task_start(&task, work_on_cell, run, outcome->log, &err) < 0)
			fail(run, err.status, err.text);
		else
			watch(run, &task);
		if (run->settings->keep_work && run->steps == steps_build && run->work)
			keep_work(run);
	}
	arena_release(&work);
	outcome->done = is_last_pass || outcome->error || json_get_text(outcome->report, "status");
	if (outcome->done)
		run->observer->finished(run->observer->context, outcome);
}

struct outcome *runner_outcomes(struct arena *a, const struct cells *cells)
{
	struct outcome *all = arena_alloc(a, cells->n * sizeof *all);

	for (size_t i = 0; i < cells->n; i++) {
		all[i].cell = &cells->v[i];
		all[i].log = state_path(a, "logs/%s-%s.log", cell_slug(a, all[i].cell), machine_stamp(a));
		all[i].report = json_owned(a, json_object());
	}
	return all;
}

void runner_skip(struct outcome *outcome, const char *reason)
{
	json_put_text(outcome->report, "status", "skipped");
	json_put_text(outcome->report, "reason", reason);
	outcome->log = NULL;
	outcome->done = true;
}

bool runner_is_skipped(const struct outcome *outcome)
{
	return text_equal(json_get_text(outcome->report, "status"), "skipped");
}

int runner_run(struct arena *a, const struct build_settings *settings, struct outcome *all, size_t count,
	       enum run_mode mode, const struct run_observer *observer)
{
	static steps_fn *const passes[][3] = {
		[RUN_BUILD] = { steps_prepare, steps_build },
		[RUN_DOCTOR] = { steps_doctor },
		[RUN_DOCTOR_WITH_LINK] = { steps_doctor_with_link },
		[RUN_SOURCE] = { steps_source },
	};
	enum status worst = STATUS_OK;

	task_catch_interrupts();
	for (size_t i = 0; i < count; i++)
		if (all[i].done)
			observer->finished(observer->context, &all[i]);
	for (steps_fn *const *pass = passes[mode]; *pass; pass++)
		for (size_t i = 0; i < count; i++)
			if (!all[i].done)
				run_cell(&(struct run){ a, settings, observer, *pass, &all[i], NULL }, !pass[1]);
	for (size_t i = 0; i < count; i++)
		if (all[i].status > worst)
			worst = all[i].status;
	return task_interrupt() ? 128 + task_interrupt() : (int)worst;
}
