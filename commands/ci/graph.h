/*
 * The graph is a plan as jobs, for GitHub and Slurm alike: shards, then a build, then tests for each group of cells,
 * and one publish after them all. Groups that need the wheels of others build in a later wave.
 */
#pragma once

#include "client/costs.h"
#include "plan/plan.h"

/* One job may take this much, by `ci` in cuwheel.yaml. */
struct job_limits {
	struct limits compile; /* These are the cores and the memory. */
	uint64_t most_memory;  /* For a file that needs more, a job can ask for this much. */
	double timeout;
	bool has_windows;  /* There are jobs that run kits. */
	bool omits_memory; /* Slurm refuses a request for memory where the nodes declare none. */
};

/*
 * A group has cells that differ in Python alone, or with shared kernels in Python and torch. One job builds them, so
 * the first one's objects serve the others.
 */
struct group {
	const struct decision **cells;
	size_t n;
	const struct cell *cell; /* This one stands for all that the cells have in common. */
	const char *name;
	const char *slug; /* Files are named with this, which is the same from run to run. */
	struct forecast forecast;
	long shards;	      /* This is 0 for a group without shards. */
	size_t wave;	      /* This is 0, or one more than the latest wave of the groups that this one needs. */
	struct strings needs; /* These are the slugs of those groups. */
	bool has_suites;      /* The cells have suites, or anything else to test that takes no GPU. */
};

struct graph {
	struct plan plan;	 /* The plan lacks the cells that are left out. */
	struct strings left_out; /* These are the ids of the cells for Windows that get no job. */
	struct strings warnings; /* These sentences tell of all cells that get no job, or too small a one. */
	size_t waves;
	struct group *v;
	size_t n;
	struct job_limits per_job;
	struct plan_request request;
};

/* GitHub ends a job on its own runners after this long. */
enum { HOSTED_TIMEOUT = 6 * 3600 };

/* GitHub's own runners are smaller for a private repository. */
struct job_limits graph_job_limits(const struct config *config, bool is_private);
/* Gives a deadline that leaves time to save the cache. */
double graph_deadline(const struct job_limits *per_job);
/* Plans the cells against the store, and groups those to build. Without a store, that is all of them. */
int graph_make(struct arena *a, struct plan_request request, struct job_limits per_job, struct graph *graph,
	       struct error *err) CHECKED;
/* Gives the recipes for which `shards: auto` has nothing to go by. */
struct strings graph_unpredicted(struct arena *a, const struct graph *graph);
/* Gives the value for --cell. */
const char *graph_cells(struct arena *a, const struct group *group);
/* Gives the build job's time on the clock, or 0 if nothing is known. */
double graph_seconds(const struct group *group, struct limits limits);
/* Writes the jobs' --plan. The published wheels that they need go beside it, since they get no credentials. */
int graph_write_plan(struct arena *a, const struct graph *graph, const char *path, struct error *err) CHECKED;
