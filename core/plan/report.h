/* A plan, for programs and for web pages. */
#pragma once

#include "plan/plan.h"

/* GitHub takes a mebibyte. */
enum { LONGEST_SUMMARY = 900000 };

void report_axes(json_t *entry, const struct cell *cell);
void report_json(struct arena *a, const struct plan *plan, json_t *document);
/* At most `most` bytes. The cells to build come first, so that they are the last to be cut. */
const char *report_markdown(struct arena *a, const struct plan *plan, size_t most);
