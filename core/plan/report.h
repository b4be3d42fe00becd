/* A plan, for programs and for web pages. */
#pragma once

#include "plan/plan.h"

void report_json(struct arena *a, const struct plan *plan, json_t *document);
/* At most `most` bytes. The cells to build come first, so that they are the last to be cut. */
const char *report_markdown(struct arena *a, const struct plan *plan, size_t most);
/* Lines for $GITHUB_OUTPUT. */
int report_github(struct arena *a, const struct plan *plan, const char **lines, struct error *err) CHECKED;
