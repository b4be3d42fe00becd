/* An outcome is what the main process knows of one cell: how far it has come, and what became of it. */
#pragma once

#include "client/events.h"
#include "run/report.h"
#include "spec/matrix.h"
#include "toolchain/own_wheels.h"

struct outcome {
	const struct cell *cell;
	size_t position; /* This is its index among the run's outcomes. */
	const char *log;
	struct own_wheels siblings; /* These wheels have been found for the cell. */
	struct cell *awaited;	    /* The cell can't start without this sibling's wheel. It may be NULL. */
	size_t pass;		    /* This many of the job's passes have ended. */
	bool has_waited;	    /* Other cells may have passed it while it lacked a wheel. */
	bool is_running, done, is_reported;
	bool waits_for_others; /* None of its compiles can start until those of another run end. */
	struct report report;
	const void *collected; /* The job's `collect` gave this. It is NULL if no pass has run. */
	const char *work;      /* This is the work folder, if the job lends it. */
	const char *kept_work; /* --keep-work has moved the work folder here. */
	struct events events;
	double seconds, ended;
	long files_expected;	/* It is 0 if the number is unknown. */
	struct strings running; /* While progress is shown, this lists the cell's compiles with their times. */
	double seconds_left;	/* The compiles will take this long. It is 0 if that is unknown. */
	enum status status;
	const char *error; /* It is NULL unless the cell has failed. */
};

struct outcomes {
	struct outcome *v;
	size_t n;
};

/* The new outcome gets a log in the folder `logs`. */
struct outcome *outcomes_add(struct arena *a, struct outcomes *outcomes, const struct cell *cell, const char *logs);
/* A cell is skipped before the run starts. */
void outcome_skip(struct outcome *outcome, const char *reason);
bool outcome_is_skipped(const struct outcome *outcome);
/* Returns "failed" or "skipped", or else `success`, as --json gives a cell's status. */
const char *outcome_status(const struct outcome *outcome, const char *success);
void outcome_fail(struct arena *a, struct outcome *outcome, enum status status, const char *text);
/* Takes in what the cell's process left in its work folder, or explains why it left nothing. */
void outcome_collect(struct arena *a, struct outcome *outcome, const char *work, int exit_status);
