/* Takes cells through their steps, each in a process of its own, so that one failure leaves the others running. */
#pragma once

#include "build/job.h"
#include "cell/matrix.h"
#include "compile/events.h"

enum run_mode { RUN_BUILD, RUN_DOCTOR, RUN_DOCTOR_WITH_LINK, RUN_SOURCE };

struct outcome {
	const struct cell *cell;
	const char *log;
	json_t *report; /* from the cell's process: status, wheel, key, reason, checks, source */
	struct events events;
	double seconds;
	bool done;
	enum status status;
	const char *error; /* NULL unless it failed */
};

struct run_observer {
	void (*progress)(void *context, const struct outcome *outcome); /* several times a second */
	void (*finished)(void *context, const struct outcome *outcome);
	void *context;
};

/* One for each cell, to pass to runner_run. */
struct outcome *runner_outcomes(struct arena *a, const struct cells *cells);
/* Before the run. */
void runner_skip(struct outcome *outcome, const char *reason);
bool runner_is_skipped(const struct outcome *outcome);
/* Returns the exit status. RUN_BUILD examines every cell before it builds the first. */
int runner_run(struct arena *a, const struct build_settings *settings, struct outcome *all, size_t count,
	       enum run_mode mode, const struct run_observer *observer);
