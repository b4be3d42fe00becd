#include "cli/build.h"

#include <stdio.h>

#include "cli/print.h"
#include "cli/progress.h"
#include "cli/selection.h"
#include "spec/checks.h"

static json_t *counts_json(struct compile_counts counts, bool has_donor)
{
	return json_pack("{s:I, s:I, s:o*}", "compiled", (json_int_t)counts.compiled, "reused",
			 (json_int_t)counts.reused, "borrowed", has_donor ? json_integer(counts.borrowed) : NULL);
}

static json_t *files_json(const struct events *events)
{
	json_t *files = json_array();

	for (const struct compiled_file *file = events->files; file && file < events->files + events->file_count;
	     file++)
		json_array_append_new(files,
				      json_pack("{s:o, s:s, s:b, s:b, s:f, s:f, s:I, s:I}", "name",
						json_of_text(file->name), "kind", file->is_cuda ? "cuda" : "host",
						"reused", file->was_reused, "borrowed", file->is_borrowed, "seconds",
						file->seconds, "cpu_seconds", file->cpu_seconds, "peak_memory",
						(json_int_t)file->peak, "threads", (json_int_t)file->threads));
	return files;
}

/* After shards or another Python, the files that were compiled are those that the cache lacked. */
static void name_compiled(struct arena *a, const struct events *events)
{
	enum { MOST_NAMED = 8 };
	struct strings names = { 0 };
	long compiled = events->cuda.compiled + events->host.compiled;

	for (size_t i = 0; i < events->file_count && names.n < MOST_NAMED; i++)
		if (!events->files[i].was_reused && !events->files[i].is_borrowed)
			strings_push(a, &names, markup_terminal(a, events->files[i].name));
	if (names.n && events->cuda.reused + events->host.reused)
		note("  not in the cache: %s%s", strings_join(a, &names, ", "),
		     compiled > MOST_NAMED ? arena_printf(a, " and %ld more", compiled - MOST_NAMED) : "");
}

static void summarize(struct arena *a, const struct outcome *outcome)
{
	const struct events *events = &outcome->events;
	const char *status = report_status_name(a, outcome->report.status), *reason = outcome->report.reason;
	struct strings skipped = checks_with(a, &outcome->report.checks, CHECK_SKIPPED);

	if (outcome->report.status == CELL_CACHED)
		note("%s: up to date", outcome->cell->id);
	else
		note("%s: %s in %.0f s%s; CUDA files: %ld compiled, %ld reused%s; host files: %ld compiled, %ld reused",
		     outcome->cell->id, status, outcome->seconds, reason ? arena_printf(a, " (%s)", reason) : "",
		     events->cuda.compiled, events->cuda.reused,
		     events->cuda.borrowed ? arena_printf(a, ", %ld borrowed", events->cuda.borrowed) : "",
		     events->host.compiled, events->host.reused);
	name_compiled(a, events);
	if (outcome->report.remark)
		note("  %s", outcome->report.remark);
	for (size_t i = 0; i < skipped.n; i++)
		note("  skipped %s", skipped.v[i]);
}

void build_report_quietly(struct arena *a, const struct outcome *outcome, json_t *entry)
{
	const char *wheel = outcome->report.wheel;
	const char *earlier = outcome->error ? outcome->report.earlier_wheel : NULL;

	for (size_t i = 0; outcome->report.status != CELL_CACHED && i < outcome->report.warnings.n; i++)
		note("  warning: %s", outcome->report.warnings.v[i]);
	for (size_t i = 0; i < outcome->report.ported.n; i++)
		note("  ported by the rule %s", outcome->report.ported.v[i]);
	if (entry) {
		json_put_text(entry, "status", outcome_status(outcome, report_status_name(a, outcome->report.status)));
		json_put_text(entry, "wheel", wheel);
		json_put_text(entry, "reason", outcome->report.reason);
		json_object_set_new(entry, "seconds", json_integer((json_int_t)(outcome->seconds + 0.5)));
		json_object_set_new(entry, "files", files_json(&outcome->events));
		if (outcome->report.status == CELL_WARMED)
			json_put_strings(entry, "slice", &outcome->report.slice);
		json_object_set_new(entry, "compiles",
				    json_pack("{s:o, s:o}", "cuda",
					      counts_json(outcome->events.cuda, outcome->cell->recipe->donor.sha256),
					      "host", counts_json(outcome->events.host, false)));
	} else if (earlier) {
		note("  %s is from an earlier build", earlier);
	} else if (!outcome->error) {
		summarize(a, outcome);
	}
}

static void report(struct arena *a, const struct outcome *outcome, json_t *entry)
{
	build_report_quietly(a, outcome, entry);
	if (!entry && !outcome->error && outcome->report.wheel)
		puts(outcome->report.wheel);
}

static int run(struct invocation *call)
{
	const struct run_job *job = flags_has(&call->flags, FLAG_SHARD) ? &job_shard : &job_build;
	struct run run;

	return selection_run(call, job, DEFAULT_OUT, &run) < 0 ? -1 : progress_show(call, &run, report);
}

const struct cli_command command_build = {
	.name = "build",
	.operands = "[RECIPE...]",
	.summary = "Build, check and smoke-test wheels.",
	.flags =
		(const struct flag_use[]){
			SELECTION_FLAGS,
			RESOURCE_FLAGS,
			{ FLAG_OUT, "where the wheels go (default: wheelhouse)" },
			{ FLAG_STORE, "skip what is published there (default: the store in cuwheel.yaml)" },
			{ FLAG_COMPILE_CACHE, "the compile cache (default: ccache in $CUWHEEL_HOME)" },
			{ FLAG_KERNELS_FROM, "take compiled kernels from this store, also from the donor with "
					     "`recipe`, or `none` (default: the store)" },
			{ FLAG_FORCE, "build even if the wheel is up to date" },
			{ FLAG_RECOMPILE, "as --force, and reuse no object either" },
			{ FLAG_SHARD, "compile slice K of N into the compile cache, and make no wheel" },
			JOB_FLAGS,
			{ FLAG_LOGS, "where each cell's log goes (default: logs in $CUWHEEL_HOME)" },
			{ FLAG_TRACE, "write a timeline of steps, compiles and memory, for Perfetto" },
			{ FLAG_KEEP_WORK, "keep each cell's work folder, to look at" },
			{ 0 },
		},
	.run = run,
};
