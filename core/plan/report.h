/* A plan, for programs and for web pages. */
#pragma once

#include "plan/plan.h"

/* GitHub's limits. It counts its megabyte of outputs in UTF-16. */
enum { MOST_JOBS = 256, LARGEST_OUTPUT = 500000 };

void report_json(struct arena *a, const struct plan *plan, json_t *document);
/* At most `most` bytes. The cells to build come first, so that they are the last to be cut. */
const char *report_markdown(struct arena *a, const struct plan *plan, size_t most);
/* Lines for $GITHUB_OUTPUT. */
int report_github(struct arena *a, const struct plan *plan, const char **lines, struct error *err) CHECKED;
/* A new reference to the labels of the cell's runner. The default is GitHub's own for its platform. */
json_t *report_runner(struct arena *a, const struct cell *cell);
/* For --cell: with the commit, so that every job builds what was planned even if the branch moves. */
const char *report_pinned_id(struct arena *a, const struct decision *decision);
