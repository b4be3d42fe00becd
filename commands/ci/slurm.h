/* These functions submit job arrays to Slurm, and wait for them. A job's name holds the hash of its shared folder. */
#pragma once

#include "ci/arrays.h"

/* Gives the sbatch command. An array that is not submitted yet stands in it by its position. */
struct strings slurm_command(struct arena *a, const char *dir, const struct tasks *tasks,
			     const struct job_arrays *arrays, size_t position);
/* Submits all of the arrays, or else none. */
int slurm_submit(struct arena *a, const char *dir, const struct tasks *tasks, struct job_arrays *arrays,
		 struct error *err) CHECKED;
/* Lists, for each of the folder's tasks that Slurm still has, the reason why it does not run. */
int slurm_list_queue(struct arena *a, const char *dir, struct strings *reasons, struct error *err) CHECKED;
/* Waits until Slurm has none of the folder's tasks. Tells of each of these tasks as it starts and ends. */
int slurm_wait(struct arena *a, const char *dir, const struct tasks *tasks, struct job_arrays *arrays,
	       struct error *err) CHECKED;
/* Gives a task's state in a word. Once Slurm is through with a task, the state "started" means that it was killed. */
const char *slurm_describe(enum task_state state, bool is_over);
