#include <stdio.h>

#include "cli/progress.h"
#include "cli/selection.h"
#include "verify/checks.h"

static json_t *counts_json(struct compile_counts counts)
{
	return json_pack("{s:I, s:I}", "compiled", (json_int_t)counts.compiled, "reused", (json_int_t)counts.reused);
}

static void summarize(struct arena *a, const struct outcome *outcome)
{
	const struct events *events = &outcome->events;
	struct strings skipped = checks_with(a, json_object_get(outcome->report, "checks"), CHECK_SKIPPED);

	if (text_equal(json_get_text(outcome->report, "status"), "cached"))
		note("%s: up to date", outcome->cell->id);
	else
		note("%s: built in %.0f s (%s); CUDA files: %ld compiled, %ld reused; host files: %ld compiled, %ld "
		     "reused",
		     outcome->cell->id, outcome->seconds, json_get_text(outcome->report, "reason"),
		     events->cuda.compiled, events->cuda.reused, events->host.compiled, events->host.reused);
	for (size_t i = 0; i < skipped.n; i++)
		note("  skipped %s", skipped.v[i]);
}

static void report(struct arena *a, const struct outcome *outcome, json_t *entry)
{
	const char *wheel = json_get_text(outcome->report, "wheel");
	const char *earlier = outcome->error ? json_get_text(outcome->report, "earlier_wheel") : NULL;

	if (entry) {
		json_put_text(entry, "status", outcome->error ? "failed" : json_get_text(outcome->report, "status"));
		json_put_text(entry, "wheel", wheel);
		json_put_text(entry, "reason", json_get_text(outcome->report, "reason"));
		json_object_set_new(entry, "seconds", json_integer((json_int_t)(outcome->seconds + 0.5)));
		json_object_set_new(entry, "compiles",
				    json_pack("{s:o, s:o}", "cuda", counts_json(outcome->events.cuda), "host",
					      counts_json(outcome->events.host)));
	} else if (earlier) {
		note("  %s is from an earlier build", earlier);
	} else if (wheel) {
		summarize(a, outcome);
		puts(wheel);
	}
}

static int run(struct invocation *call)
{
	return progress_run(call, RUN_BUILD, DEFAULT_OUT, report);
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
			{ FLAG_STORE, "skip what is published there (default: the config's store)" },
			{ FLAG_COMPILE_CACHE, "the compile cache (default: ccache in $CUWHEEL_HOME)" },
			{ FLAG_FORCE, "build even if the wheel is up to date" },
			{ FLAG_RECOMPILE, "as --force, and reuse no object either" },
			{ FLAG_KEEP_WORK, "keep each cell's work folder, to look at" },
			{ 0 },
		},
	.run = run,
};
