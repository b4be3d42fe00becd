#include "ci/slurm.h"

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "base/regex.h"
#include "ci/task_file.h"
#include "os/process.h"
#include "os/state.h"
#include "store/store.h"

/* sbatch takes only a script. This one is always the same, and gets the command as its arguments. */
#define SCRIPT "#!/bin/sh\nexec \"$@\"\n"

enum { LONGEST_PAUSE = 30, MOST_SILENT_POLLS = 20 };

static const char *job_name(struct arena *a, const char *dir, enum phase phase)
{
	return arena_printf(a, "cuwheel-%s-%.8s", phase_names[phase], hash_text(a, dir));
}

static const char *task_file(struct arena *a, const char *dir, size_t position)
{
	return arena_printf(a, "%s/jobs/%zu.json", dir, position + 1);
}

struct strings slurm_command(struct arena *a, const char *dir, const struct tasks *tasks,
			     const struct job_arrays *arrays, size_t position)
{
	const struct job_array *array = &arrays->v[position];
	struct strings argv = { 0 }, after = { 0 };

	for (size_t i = 0; i < position; i++)
		if (array->after[i])
			strings_push(a, &after, arrays->v[i].id ? arrays->v[i].id : arena_printf(a, "JOB%zu", i + 1));
	STRINGS_ADD(a, &argv, "sbatch", "--parsable", "--export=ALL",
		    arena_printf(a, "--job-name=%s", job_name(a, dir, tasks->v[array->from].phase)),
		    arena_printf(a, "--output=%s/logs/slurm-%%A_%%a.log", text_replace(a, dir, "%", "%%")),
		    after.n ? arena_printf(a, "--dependency=afterany:%s", strings_join(a, &after, ":")) : NULL);
	strings_extend(a, &argv, &array->options);
	STRINGS_ADD(a, &argv, path_join(a, dir, "jobs/run"), state_program(a), "ci", "task",
		    task_file(a, dir, position));
	return argv;
}

/* A job gets the environment of sbatch, and only the one that publishes has a use for the store's credentials. */
static struct strings environment_for(struct arena *a, enum phase phase)
{
	struct strings env = environ_all(a);

	if (phase != PHASE_PUBLISH)
		store_drop_secrets(a, &env);
	/* From inside a job, that one's resources would pass for the task's own. */
	environ_set(a, &env, "SLURM_MEM_PER_NODE", NULL);
	return env;
}

/* The folder's jobs have gone to the clusters that this file lists. */
static const char *clusters_path(struct arena *a, const char *dir)
{
	return path_join(a, dir, "jobs/clusters");
}

static struct process tool(struct arena *a, const char *program, const char *dir)
{
	return arrays_slurm_tool(a, program, file_text(a, clusters_path(a, dir)));
}

static int note_cluster(struct arena *a, const char *dir, const char *cluster, struct error *err)
{
	struct strings all = strings_split(a, file_text(a, clusters_path(a, dir)), ",");

	STRINGS_ADD(a, &all, cluster);
	strings_sort(&all);
	return cluster ? file_write_text(clusters_path(a, dir), strings_join(a, &all, ","), err) : 0;
}

static int submit(struct arena *a, const char *dir, const struct tasks *tasks, struct job_arrays *arrays,
		  size_t position, struct error *err)
{
	struct job_array *array = &arrays->v[position];
	struct strings env = environment_for(a, tasks->v[array->from].phase);
	struct process process = { .argv = slurm_command(a, dir, tasks, arrays, position), .env = &env };
	const char *output;

	if (process_output(a, process, &output, err) < 0)
		return -1;
	array->id = regex_find(a, "^(\\d+)(?:;.*)?$", output);
	return array->id ? note_cluster(a, dir, regex_find(a, "^\\d+;(.+)$", output), err)
			 : error_set(err, "sbatch gave no job id: %s", output);
}

int slurm_submit(struct arena *a, const char *dir, const struct tasks *tasks, struct job_arrays *arrays,
		 struct error *err)
{
	struct strings submitted = { 0 };
	struct error failure;

	dir_remove(clusters_path(a, dir));
	if (dir_create(path_join(a, dir, "logs"), err) < 0 ||
	    file_write_text(path_join(a, dir, "jobs/run"), SCRIPT, err) < 0)
		return -1;
	for (size_t i = 0; i < arrays->n; i++) {
		struct tasks own = { tasks->v + arrays->v[i].from, arrays->v[i].to - arrays->v[i].from };

		if (task_file_write(a, own, task_file(a, dir, i), err) < 0)
			return -1;
	}
	for (size_t i = 0; i < arrays->n; i++) {
		if (submit(a, dir, tasks, arrays, i, err) == 0) {
			strings_push(a, &submitted, arrays->v[i].id);
			continue;
		}

		struct process cancel = tool(a, "scancel", dir);

		strings_extend(a, &cancel.argv, &submitted);
		if (i && process_run_quietly(a, cancel, &failure) < 0)
			note("warning: %s", failure.text);
		return error_wrap(err, "submitting %s", tasks->v[arrays->v[i].from].name);
	}
	return 0;
}

/* Gives one line in that format for each task. `states` may be NULL for those that have not ended. */
static int list(struct arena *a, const char *dir, const char *format, const char *states, struct strings *lines,
		struct error *err)
{
	struct process process = tool(a, "squeue", dir);
	struct strings names = { 0 };
	const char *output;

	for (enum phase phase = PHASE_WARM; phase < PHASES; phase++)
		strings_push(a, &names, job_name(a, dir, phase));
	STRINGS_ADD(a, &process.argv, "--noheader", "--array", "--all", format, states, "--name",
		    strings_join(a, &names, ","));
	if (process_output(a, process, &output, err) < 0)
		return -1;
	*lines = regex_find_all(a, "^(?!CLUSTER: ).+", output);
	return 0;
}

int slurm_list_queue(struct arena *a, const char *dir, struct strings *reasons, struct error *err)
{
	return list(a, dir, "--format=%r", NULL, reasons, err);
}

/* Slurm forgets a job some minutes after its end. */
static void note_cancelled(struct arena *a, const char *dir, struct job_arrays *arrays)
{
	struct strings ids = { 0 };

	if (list(a, dir, "--format=%F", "--states=CANCELLED", &ids, ERROR_IGNORED) < 0)
		return;
	for (size_t i = 0; i < arrays->n; i++)
		arrays->v[i].was_cancelled = arrays->v[i].was_cancelled || strings_has(&ids, arrays->v[i].id);
}

const char *slurm_describe(enum task_state state, bool is_over)
{
	static const char *const words[][2] = {
		[TASK_NEW] = { "waiting", "cancelled" },   [TASK_STARTED] = { "running", "killed" },
		[TASK_BLOCKED] = { "blocked", "blocked" }, [TASK_FAILED] = { "failed", "failed" },
		[TASK_DONE] = { "done", "done" },
	};

	return words[state][is_over];
}

static bool tell_changes(struct arena *a, const struct tasks *tasks, enum task_state *seen)
{
	size_t done = 0;
	bool has_changed = false;

	/* NFS forgets that a file was missing only when its folder is read. */
	if (tasks->n)
		dir_names(a, path_dir(a, tasks->v[0].mark));

	for (size_t i = 0; i < tasks->n; i++)
		done += seen[i] == TASK_DONE;
	for (size_t i = 0; i < tasks->n; i++) {
		enum task_state state = seen[i] == TASK_DONE ? TASK_DONE : tasks_state(a, tasks->v[i].mark);

		if (state == seen[i])
			continue;
		done += state == TASK_DONE;
		note("[%zu of %zu done] %s: %s", done, tasks->n, tasks->v[i].name, slurm_describe(state, false));
		seen[i] = state;
		has_changed = true;
	}
	return has_changed;
}

/* A job that waits for anything but its turn may never run. */
static void tell_reasons(struct arena *a, const struct strings *reasons, struct strings *told)
{
	for (size_t i = 0; i < reasons->n; i++) {
		if (text_among(reasons->v[i], "None Dependency Priority Resources") || strings_has(told, reasons->v[i]))
			continue;
		note("Slurm holds a job back: %s", reasons->v[i]);
		strings_push(a, told, arena_strdup(a, reasons->v[i]));
	}
}

int slurm_wait(struct arena *a, const char *dir, const struct tasks *tasks, struct job_arrays *arrays,
	       struct error *err)
{
	enum task_state *seen = arena_alloc(a, (tasks->n + 1) * sizeof *seen);
	struct strings told = { 0 };
	double changed = process_clock();
	size_t queued = SIZE_MAX;

	for (int silent = 0; silent < MOST_SILENT_POLLS;) {
		struct arena scratch = { 0 };
		struct strings reasons = { 0 };

		silent = slurm_list_queue(&scratch, dir, &reasons, err) < 0 ? silent + 1 : 0;
		changed = tell_changes(&scratch, tasks, seen) ? process_clock() : changed;
		tell_reasons(a, &reasons, &told);
		if (!silent && arrays->n && reasons.n < queued)
			note_cancelled(&scratch, dir, arrays);
		queued = silent ? queued : reasons.n;
		arena_release(&scratch);
		if (!silent && reasons.n == 0)
			return 0;

		/* The controller serves everyone, so it is asked less often the longer nothing happens. */
		double pause = 1 + (process_clock() - changed) / 10;

		process_sleep(pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE);
	}
	return error_wrap(err,
			  "Slurm no longer answers; the jobs may still run, and the same command takes them up again");
}
