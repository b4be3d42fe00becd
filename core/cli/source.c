#include <stdio.h>

#include "cli/progress.h"
#include "cli/selection.h"

static void report(struct arena *a, const struct outcome *outcome, json_t *entry)
{
	const char *dir = json_get_text(outcome->report, "source");

	(void)a;
	if (entry) {
		json_put_text(entry, "source", dir);
		json_array_extend(json_put_array(entry, "left_out"), json_object_get(outcome->report, "left_out"));
	} else if (dir) {
		puts(dir);
	}
}

static int run(struct invocation *call)
{
	return progress_run(call, RUN_SOURCE, "sources", report);
}

const struct cli_command command_source = {
	.name = "source",
	.operands = "[RECIPE...]",
	.summary = "Write out the patched and trimmed source that a cell would compile.",
	.flags = (const struct flag_use[]){ SELECTION_FLAGS,
					    { FLAG_OUT, "gets one folder for each cell (default: sources)" },
					    { 0 } },
	.run = run,
};
