/* Tasks become Slurm's job arrays, each with its resources and the arrays that it waits for. */
#pragma once

#include "ci/tasks.h"
#include "os/process.h"

struct job_array {
	size_t from, to;	/* The array has the tasks between these positions. */
	struct strings options; /* These are sbatch's options, less those that name other jobs. */
	bool *after;		/* For each earlier array, this says whether this one waits for it. */
	const char *id;		/* This is set once the array is submitted. */
	bool was_cancelled;	/* Someone has cancelled one of its tasks. */
};

struct job_arrays {
	struct job_array *v;
	size_t n;
};

/* Lowers the limits to those of the options' partition, if Slurm is there. It would hold a larger job for ever. */
struct job_limits arrays_fit(struct arena *a, struct job_limits per_job, const struct strings *options);
/* Each retry doubles a predicted time. */
struct job_arrays arrays_make(struct arena *a, const struct tasks *tasks, const struct job_limits *per_job,
			      int retries);
/* Gives the clusters that sbatch's options or variables choose, or NULL. */
const char *arrays_clusters(struct arena *a, const struct strings *options);
/* Gives the start of a command that asks about those clusters, without the user's variables that would hide jobs. */
struct process arrays_slurm_tool(struct arena *a, const char *program, const char *clusters);
