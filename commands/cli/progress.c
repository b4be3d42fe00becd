#include "cli/progress.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/dir.h"
#include "cli/print.h"
#include "cli/run_summary.h"
#include "cli/trace.h"
#include "config/catalog.h"
#include "os/machine.h"
#include "os/process.h"
#include "spec/workload.h"
#include "wheel/version.h"

/* Without a terminal, two lines that differ only in their counts are at least this far apart. */
#define QUIET_SECONDS 10
/* While a file is being compiled, two lines are at most this far apart. */
#define LONGEST_SILENCE 30

/* A build counts as long from this many seconds of CPU time on. */
#define LONG_BUILD 1800

enum { MOST_RUNNING = 3 };

/* This is what was last printed of one cell. */
struct shown {
	const char *step;
	size_t files;
	bool has_named_files, has_told_of_waiting;
	double time;
};

struct display {
	struct invocation *call;
	const struct run_job *job;
	progress_report_fn *report;
	int width; /* It is 0 without a terminal. */
	struct shown *shown;
	size_t shown_count;
	struct run_sample *samples; /* They are kept only for a trace. */
	size_t sample_count;
	uint64_t peak_memory;
};

static const char *describe(struct arena *a, const struct outcome *outcome)
{
	const struct events *events = &outcome->events;
	struct buffer text = { 0 };
	struct strings shown = { outcome->running.v,
				 outcome->running.n < MOST_RUNNING ? outcome->running.n : MOST_RUNNING };

	if (outcome->waits_for_others)
		return arena_printf(a, "%s, waiting for the cores or the memory that another run has", events->step);
	if (!text_equal(events->step, "compile") || (events->file_count + shown.n == 0 && !outcome->files_expected))
		return events->step;
	buffer_printf(a, &text, "%s, %zu", events->step, events->file_count);
	if (outcome->files_expected > (long)events->file_count)
		buffer_printf(a, &text, " of %ld", outcome->files_expected);
	buffer_printf(a, &text, " file%s done, %ld reused",
		      events->file_count == 1 && outcome->files_expected <= 1 ? "" : "s",
		      events->cuda.reused + events->host.reused);
	if (outcome->seconds_left >= 1)
		buffer_printf(a, &text, ", about %s left", text_duration(a, outcome->seconds_left));
	if (shown.n)
		buffer_printf(a, &text, "; now %s", markup_terminal(a, strings_join(a, &shown, ", ")));
	if (outcome->running.n > shown.n)
		buffer_printf(a, &text, " and %zu more", outcome->running.n - shown.n);
	return text.data;
}

static void redraw(struct arena *a, const struct display *d, const struct outcome *outcome, size_t others)
{
	const char *state =
		arena_printf(a, "%d:%02d %s%s", (int)outcome->seconds / 60, (int)outcome->seconds % 60,
			     describe(a, outcome), others ? arena_printf(a, "  (and %zu more)", others) : "");
	int room = d->width - 3 - (int)strlen(state);

	fprintf(stderr, "\r\033[K%.*s", d->width - 1,
		arena_printf(a, "%.*s: %s", room > 0 ? room : 0, outcome->cell->id, state));
}

static void print_if_new(struct arena *a, struct display *d, const struct outcome *outcome)
{
	const struct events *events = &outcome->events;

	while (d->shown_count <= outcome->position)
		ARRAY_PUSH(d->call->a, d->shown, d->shown_count)->time = 0;

	struct shown *last = &d->shown[outcome->position];
	double silence = outcome->seconds - last->time;
	bool has_news = events->file_count != last->files ||
			(outcome->running.n && (!last->has_named_files || silence >= LONGEST_SILENCE)) ||
			(outcome->waits_for_others && !last->has_told_of_waiting);

	if (text_equal(events->step, last->step) && (!has_news || silence < QUIET_SECONDS))
		return;
	last->has_named_files = outcome->running.n;
	last->has_told_of_waiting = outcome->waits_for_others;
	note("%s: %s", outcome->cell->id, describe(a, outcome));
	last->files = events->file_count;
	last->time = outcome->seconds;
	last->step = arena_strdup(d->call->a, events->step);
}

static void show_progress(void *context, const struct outcome *const *running, size_t count, struct run_sample sample)
{
	struct display *d = context;
	struct arena a = { 0 };

	if (d->samples)
		*ARRAY_PUSH(d->call->a, d->samples, d->sample_count) = sample;
	d->peak_memory = sample.memory > d->peak_memory ? sample.memory : d->peak_memory;
	if (d->width && count && running[0]->events.step)
		redraw(&a, d, running[0], count - 1);
	for (size_t i = 0; !d->width && d->job->title && i < count; i++)
		if (running[i]->events.step)
			print_if_new(&a, d, running[i]);
	arena_release(&a);
}

static int by_time(const void *x, const void *y)
{
	double left = ((const struct compiled_file *)x)->seconds, right = ((const struct compiled_file *)y)->seconds;

	return (left < right) - (left > right);
}

static void show_slowest(const struct display *d, const struct outcomes *outcomes)
{
	enum { MOST_SHOWN = 5 };
	struct arena *a = d->call->a;
	struct compiled_file *files = NULL;
	size_t compiled = 0;

	for (const struct outcome *outcome = outcomes->v; outcome < outcomes->v + outcomes->n; outcome++)
		for (size_t i = 0; i < outcome->events.file_count; i++)
			if (!outcome->events.files[i].was_reused)
				*ARRAY_PUSH(a, files, compiled) = outcome->events.files[i];
	if (compiled < 2)
		return;
	qsort(files, compiled, sizeof *files, by_time);
	note("%zu files compiled, with a peak of %s in all. The slowest:", compiled, text_bytes(a, d->peak_memory));
	for (size_t i = 0; i < compiled && i < MOST_SHOWN; i++)
		note("  %7s  %8s  %s", text_duration(a, files[i].seconds), text_bytes(a, files[i].peak),
		     markup_terminal(a, files[i].name));
}

/* Returns the command that opens the tree of a build that failed in upstream's code, and otherwise NULL. */
static const char *next_command(const struct display *d, const struct outcome *outcome)
{
	static const enum flag kept[] = { FLAG_CONFIG, FLAG_NO_CONFIG,	 FLAG_ARCHS,
					  FLAG_SET,    FLAG_TORCH_INDEX, FLAG_COMPILE_CACHE };
	struct arena *a = d->call->a;
	const struct flags *flags = &d->call->flags;
	const struct cell *cell = outcome->cell;
	struct strings words = strings_split(a, "cuwheel shell", " ");
	const char *id = cell->id;

	if (!outcome->error || !outcome->report.failed_upstream || !d->job->is_build)
		return NULL;
	for (size_t i = 0; i < flags->operands.n && words.n == 2; i++)
		if (text_equal(catalog_name_of(a, flags->operands.v[i]), cell->recipe->id))
			strings_push(a, &words, flags->operands.v[i]);
	if (cell->target.torch)
		id = text_replace(a, id, arena_printf(a, "-torch%s-", version_prefix(a, cell->target.torch, 2)),
				  arena_printf(a, "-torch%s-", cell->target.torch));
	STRINGS_ADD(a, &words, "--cell", id);
	for (size_t i = 0; i < COUNT_OF(kept); i++)
		flags_pass_on(a, flags, kept[i], &words);
	return text_without_credentials(a, strings_for_shell(a, &words));
}

static void show_result(void *context, const struct outcome *outcome)
{
	struct display *d = context;
	struct arena *a = d->call->a;
	bool is_in_checks = !d->job->is_build && checks_with(a, &outcome->report.checks, CHECK_FAIL).n;

	if (d->width)
		fputs("\r\033[K", stderr);
	if (outcome->error && !is_in_checks)
		print_failure(a, outcome->cell->id, outcome->error, outcome->log);
	if (next_command(d, outcome))
		note("  to look into it: %s", markup_terminal(a, next_command(d, outcome)));
	if (outcome->kept_work)
		note("  work folder: %s", outcome->kept_work);
	if (outcome_is_skipped(outcome))
		note("%s: skipped: %s", outcome->cell->id, outcome->report.reason);
	else if (!d->call->document && d->report)
		d->report(a, outcome, NULL);
	fflush(stdout);
}

static void put_cells(const struct display *d, const struct outcomes *outcomes)
{
	json_t *document = d->call->document;

	if (d->job->is_build)
		json_object_set_new(document, "peak_memory", json_integer((json_int_t)d->peak_memory));

	json_t *entries = json_put_array(document, "cells");

	for (const struct outcome *each = outcomes->v; each < outcomes->v + outcomes->n; each++) {
		json_t *entry = json_push_object(entries);

		json_put_text(entry, "id", each->cell->id);
		json_put_text(entry, "key", each->report.key);
		json_put_text(entry, "log", each->log);
		json_put_text(entry, "error", each->error);
		if (d->job->is_build)
			json_put_text(entry, "next", next_command(d, each));
		checks_put(d->call->a, entry, &each->report.checks);
		if (d->report)
			d->report(d->call->a, each, entry);
	}
}

/* A wheel that is there already may well be up to date. */
static void suggest_a_model(struct arena *a, const struct run *run)
{
	for (const struct cell *cell = run->cells.v; cell < run->cells.v + run->cells.n; cell++) {
		const struct recipe *recipe = cell->recipe;

		if (!recipe->plugin || !recipe->plugin->ask_about_model || recipe->label || recipe->is_for_models ||
		    file_exists(cell_wheel_path(a, cell, run->settings.work.out)))
			continue;

		struct forecast forecast = workload_forecast(cell);

		if (forecast.cuda_seconds >= LONG_BUILD) {
			note("all of %s takes about %s of CPU time to compile; --for-model PATH keeps only the kernels "
			     "that a "
			     "model's config.json needs",
			     recipe->id, text_duration(a, forecast.cuda_seconds));
			return;
		}
	}
}

int progress_show(struct invocation *call, struct run *run, progress_report_fn *report)
{
	struct display display = { call, run->job, report, .width = machine_terminal_width() };
	const struct outcomes *outcomes = &run->outcomes;
	const char *trace = flags_value(&call->flags, FLAG_TRACE);

	if (trace && (file_is_dir(trace) || !dir_is_writable(call->a, path_dir(call->a, trace))))
		return flags_refuse(FLAG_TRACE, trace, "can't be written to", call->err);
	if (trace)
		ARRAY_PUSH(call->a, display.samples, display.sample_count)->time = process_clock();
	if (run->job->is_build)
		suggest_a_model(call->a, run);

	int status = run_cells(call->a, run, &(struct run_observer){ show_progress, show_result, &display }, call->err);

	if (status < 0)
		return -1;
	if (status == STATUS_OK) /* After a failure, the list would push the remedy out of sight. */
		show_slowest(&display, outcomes);
	if (run->job->title)
		run_summary_show(call->a, run->job->title, outcomes);
	if (trace && trace_write(call->a, trace, outcomes, display.samples, display.sample_count, call->err) < 0)
		status = status ? status : error_report(call->err);
	if (call->document)
		put_cells(&display, outcomes);
	return status;
}
