/* What a cell's own process does for each command: which stages, in which order. */
#pragma once

#include "run/report.h"
#include "run/settings.h"

/* In the work folder: what the cell has found its source to be, for the cells that wait to know. */
#define STEPS_SOURCE_ID "source-id"

struct cell_run {
	const struct cell *cell;
	const struct run_settings *settings;
	struct work work;
	struct build_spec spec;
	struct report report;
};

typedef int steps_fn(struct cell_run *run);

/* The doctor's checks alone. */
steps_fn steps_doctor;
/* The same, and then all of a build up to its early link check. */
steps_fn steps_doctor_with_link;
/* Prepare alone: writes the tree and the spec to the output folder. */
steps_fn steps_source;
/* The source with its patches, edits and trims, only to see that they apply. */
steps_fn steps_patch;
/* Prepare, and the build's environment, for a shell to run in. */
steps_fn steps_shell;
/* Delivers an earlier result, or else runs the doctor's checks. */
steps_fn steps_examine;
/* After that: prepare, compile and finish; for a rehosted wheel, finish alone. */
steps_fn steps_build;
/* After steps_doctor: prepare, and one slice of the compile. */
steps_fn steps_shard;
/* Tests the wheel that the output folder has for the cell. */
steps_fn steps_test;
/* Prepare alone, for a kit that builds the cell. */
steps_fn steps_kit;
/* Writes a kit that tests the wheel that the output folder has for the cell. */
steps_fn steps_test_kit;
