/* Running cells side by side, each in a process and work folder of its own. */
#pragma once

#include "run/outcome.h"
#include "run/settings.h"

enum run_mode {
	RUN_BUILD,
	RUN_DOCTOR,
	RUN_DOCTOR_WITH_LINK,
	RUN_SOURCE,
	RUN_PATCH,
	RUN_SHELL,
	RUN_TEST,
	RUN_KIT,
	RUN_TEST_KIT
};

/* The whole run at one moment. */
struct run_sample {
	double time;
	uint64_t memory;
	long cores;
};

struct run_observer {
	/* Several times a second, with the cells that are running. */
	void (*progress)(void *context, const struct outcome *const *running, size_t count, struct run_sample sample);
	/* For a build as each cell ends, and otherwise in their order. */
	void (*finished)(void *context, const struct outcome *outcome);
	void *context;
};

/* RUN_BUILD examines every cell before it builds the first. */
int runner_run(struct arena *a, const struct run_settings *settings, struct outcome *all, size_t count,
	       enum run_mode mode, const struct run_observer *observer, struct error *err) CHECKED;
