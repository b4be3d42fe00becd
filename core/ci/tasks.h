/*
 * The graph as tasks over a shared folder. Each is one cuwheel command, and leaves a mark of how it ended, so that a
 * rerun needs no memory of the cluster's.
 */
#pragma once

#include "ci/graph.h"

enum stage { STAGE_WARM, STAGE_BUILD, STAGE_TEST, STAGE_PUBLISH, STAGES };

enum task_state { TASK_NEW, TASK_STARTED, TASK_BLOCKED, TASK_FAILED, TASK_DONE };

struct ci_task {
	enum stage stage;
	const char *name, *mark, *log;
	const struct family *family; /* NULL for the last stage */
	struct strings arguments;    /* of cuwheel */
	struct strings needs;	     /* the marks of the tasks that must have succeeded */
	size_t after_from, after_to; /* the positions of the tasks that must have ended */
	struct strings options;	     /* the user's, for sbatch */
	struct strings outdated;     /* the files that must not outlast it */
};

struct tasks {
	struct ci_task *v;
	size_t n;
};

struct tasks_request {
	const struct graph *graph;
	const char *dir;	    /* absolute */
	const char *store;	    /* or NULL */
	struct strings selecting;   /* the operands and flags that lead to the same recipes again */
	struct strings configuring; /* those of them that `publish` takes */
	struct strings common_options,
		given_options; /* for sbatch: at the top of the config, and on the command line */
	bool force;
};

const char *tasks_stage_name(enum stage stage);
const char *tasks_wheel_folder(struct arena *a, const char *dir);
const char *tasks_plan_file(struct arena *a, const char *dir);
/* The tasks that are still to do, by stage. */
struct tasks tasks_list(struct arena *a, const struct tasks_request *request);
enum task_state tasks_state(struct arena *a, const char *mark);
/* Writes tasks [from, to) as a file for tasks_run, and takes their marks and what they outdate away. */
int tasks_save(struct arena *a, const struct tasks *tasks, size_t from, size_t to, const char *path,
	       struct error *err) CHECKED;
/* On the node: runs entry $SLURM_ARRAY_TASK_ID of the file. Gives the exit status, or -1. */
int tasks_run(struct arena *a, const char *path, struct error *err) CHECKED;
