#include "cli/progress.h"

#include <stdio.h>

#include "base/machine.h"
#include "cli/selection.h"
#include "plan/plan.h"
#include "verify/checks.h"

/* Without a terminal, the least time between two lines that differ only in their counts. */
#define QUIET_SECONDS 10

struct display {
	struct invocation *call;
	enum run_mode mode;
	progress_report_fn *report;
	int width; /* 0 without a terminal */
	const struct outcome *last_outcome;
	char last_step[32];
	long last_files;
	double last_time;
};

static const char *describe(struct arena *a, const struct outcome *outcome, long files)
{
	const struct events *events = &outcome->events;

	if (files == 0 || !text_equal(events->step, "compile"))
		return events->step;
	return arena_printf(a, "%s, %ld file%s done, %ld reused", events->step, files, files == 1 ? "" : "s",
			    events->cuda.reused + events->host.reused);
}

static void show_progress(void *context, const struct outcome *outcome)
{
	struct display *d = context;
	const struct events *events = &outcome->events;
	long files = events->cuda.compiled + events->cuda.reused + events->host.compiled + events->host.reused;
	bool is_new = outcome != d->last_outcome || !text_equal(events->step, d->last_step);
	struct arena a = { 0 };

	if (!events->step)
		return;
	if (d->width) {
		const char *state = arena_printf(&a, "%s  %d:%02d", describe(&a, outcome, files),
						 (int)outcome->seconds / 60, (int)outcome->seconds % 60);
		int room = d->width - 3 - (int)strlen(state);

		fprintf(stderr, "\r\033[K%.*s", d->width - 1,
			arena_printf(&a, "%.*s: %s", room > 0 ? room : 0, outcome->cell->id, state));
	} else if (d->mode == RUN_BUILD &&
		   (is_new || (files != d->last_files && outcome->seconds - d->last_time >= QUIET_SECONDS))) {
		note("%s: %s", outcome->cell->id, describe(&a, outcome, files));
		d->last_outcome = outcome;
		d->last_files = files;
		d->last_time = outcome->seconds;
		snprintf(d->last_step, sizeof d->last_step, "%s", events->step);
	}
	arena_release(&a);
}

static void show_result(void *context, const struct outcome *outcome)
{
	struct display *d = context;
	struct arena *a = d->call->a;
	bool is_in_checks =
		d->mode != RUN_BUILD && checks_with(a, json_object_get(outcome->report, "checks"), CHECK_FAIL).n;

	if (d->width)
		fputs("\r\033[K", stderr);
	if (outcome->error && !is_in_checks)
		note("%s: FAILED: %s\n  log: %s", outcome->cell->id, text_replace(a, outcome->error, "\n", "\n    "),
		     outcome->log ? outcome->log : "none");
	if (json_get_text(outcome->report, "work"))
		note("  work folder: %s", json_get_text(outcome->report, "work"));
	if (runner_is_skipped(outcome))
		note("%s: skipped: %s", outcome->cell->id, json_get_text(outcome->report, "reason"));
	else if (!d->call->document)
		d->report(a, outcome, NULL);
	fflush(stdout);
}

/* A whole matrix is built one host at a time, unless other platforms are asked for or it has no cell for this one. */
static void skip_other_hosts(struct invocation *call, const struct cells *cells, struct outcome *outcomes)
{
	const char *here = machine_platform(call->a);
	bool has_own = false;

	for (size_t i = 0; i < cells->n; i++)
		has_own = has_own || text_equal(cells->v[i].platform, here);
	if (!has_own || flags_has(&call->flags, FLAG_PLATFORM) || flags_has(&call->flags, FLAG_CELL))
		return;
	for (size_t i = 0; i < cells->n; i++)
		if (!outcomes[i].done && !text_equal(cells->v[i].platform, here))
			runner_skip(&outcomes[i], arena_printf(call->a, "needs a %s host", cells->v[i].platform));
}

static int skip_published(struct invocation *call, const struct config *config, const struct build_settings *settings,
			  const struct cells *cells, struct outcome *outcomes)
{
	struct plan_request request = { .cells = cells, .config = config, .out = settings->out };
	struct plan plan;

	if (selection_store(call, config, FLAG_STORE, &request.store) < 0)
		return -1;
	if (!request.store || settings->force)
		return 0;
	if (plan_make(call->a, &request, &plan, call->err) < 0)
		return -1;
	for (size_t i = 0; i < plan.n; i++) {
		json_put_text(outcomes[i].report, "key", plan.v[i].key);
		json_put_text(outcomes[i].report, "source_id", plan.v[i].source_id);
		if (!plan.v[i].build)
			runner_skip(&outcomes[i], arena_printf(call->a, "published in %s", plan.store));
	}
	return 0;
}

int progress_run(struct invocation *call, enum run_mode mode, const char *default_out, progress_report_fn *report)
{
	struct display display = { .call = call, .mode = mode, .report = report, .width = machine_terminal_width() };
	struct build_settings settings;
	struct config config;
	struct cells cells;

	if (selection_settings(call, default_out, &settings) < 0 || selection_config(call, &config) < 0 ||
	    selection_cells(call, &config, &call->flags.operands, &cells) < 0)
		return -1;

	struct outcome *outcomes = runner_outcomes(call->a, &cells);

	if (mode == RUN_BUILD && skip_published(call, &config, &settings, &cells, outcomes) < 0)
		return -1;
	if (mode != RUN_SOURCE && config.file)
		skip_other_hosts(call, &cells, outcomes);

	int status = runner_run(call->a, &settings, outcomes, cells.n, mode,
				&(struct run_observer){ show_progress, show_result, &display });
	json_t *entries = call->document ? json_put_array(call->document, "cells") : NULL;

	for (size_t i = 0; entries && i < cells.n; i++) {
		json_t *entry = json_push_object(entries);

		json_put_text(entry, "id", cells.v[i].id);
		json_put_text(entry, "key", json_get_text(outcomes[i].report, "key"));
		json_put_text(entry, "log", outcomes[i].log);
		json_put_text(entry, "error", outcomes[i].error);
		json_array_extend(json_put_array(entry, "checks"), json_object_get(outcomes[i].report, "checks"));
		report(call->a, &outcomes[i], entry);
	}
	return status;
}
