#include "ci/submission.h"

#include "base/file.h"
#include "base/hash.h"
#include "ci/preflight.h"
#include "ci/slurm.h"
#include "os/lock.h"
#include "os/machine.h"
#include "os/state.h"
#include "source/source.h"

static const char *choose_folder(struct arena *a, const struct tasks_request *request)
{
	const char *owner = path_absolute(a, request->config->file ? request->config->file : ".");
	const char *dir =
		request->dir ? path_absolute(a, request->dir) : state_path(a, "slurm/%s", hash_short(a, owner));

	return path_real(a, dir) ? path_real(a, dir) : dir;
}

/* Jobs from an earlier command write to the same folder, so they must be through before anything is planned. */
static int take_folder(struct arena *a, struct submission *s, struct error *err)
{
	const char *dir = s->request.dir;
	struct strings queued;

	if (!path_find_program(a, "sbatch"))
		return error_input(err, "there is no sbatch on PATH; run this on a login node, or pass --dry-run");
	if (source_mark_output(a, dir, err) < 0)
		return -1;
	if (!lock_try(a, path_join(a, dir, "lock")))
		return error_input(err, "another `cuwheel ci slurm` is using %s; pass another --dir", dir);
	s->request.dir = dir = path_real(a, dir);
	if (slurm_list_queue(a, dir, &queued, err) < 0)
		return error_wrap(err, "can't reach Slurm");
	if (queued.n == 0)
		return 0;
	if (!s->may_wait)
		return error_input(err,
				   "%zu tasks for %s are still in the queue; without --no-wait, this waits for them",
				   queued.n, dir);
	note("waiting for %zu tasks from an earlier submission", queued.n);
	return slurm_wait(a, dir, &(struct tasks){ 0 }, &(struct job_arrays){ 0 }, err);
}

static int plan(struct arena *a, struct submission *s, const struct cells *cells, struct error *err)
{
	const char *platform = machine_here(a).platform;
	struct strings options = tasks_common_options(a, &s->request);
	struct plan_request request = { .cells = cells,
					.config = s->request.config,
					.store = s->request.store,
					.out = tasks_wheel_folder(a, s->request.dir),
					.force = s->request.force,
					.finds_drops = !s->request.drops_gpus,
					.must_read = !s->is_dry };

	if (graph_make(a, request, arrays_fit(a, graph_job_limits(request.config, false), &options), &s->graph, err) <
	    0)
		return -1;
	for (size_t i = 0; i < s->graph.n; i++)
		if (!text_equal(s->graph.v[i].cell->target.platform, platform))
			return error_input(err,
					   "the nodes run this very program, which can't build %s; pass --platform %s, "
					   "and submit the rest from a machine of that kind",
					   s->graph.v[i].name, platform);
	return s->is_dry ? 0 : preflight_check(a, &s->graph, s->torch_index, err);
}

static int submit(struct arena *a, struct submission *s, int retries, struct error *err)
{
	const char *dir = s->request.dir;
	struct job_limits per_job = graph_job_limits(s->request.config, false);

	s->tasks = tasks_list(a, &s->request, &s->graph);
	s->arrays = arrays_make(a, &s->tasks, &per_job, retries);
	if (s->is_dry || s->tasks.n == 0)
		return 0;
	if (graph_write_plan(a, &s->graph, tasks_plan_file(a, dir), err) < 0 ||
	    slurm_submit(a, dir, &s->tasks, &s->arrays, err) < 0)
		return -1;
	note("submitted %zu tasks in %zu job arrays, with their files in %s; they go on if this command is stopped",
	     s->tasks.n, s->arrays.n, dir);
	return 0;
}

int submission_start(struct arena *a, struct submission *s, const struct cells *cells, struct error *err)
{
	const char *arguments = strings_join(a, &s->request.selecting, " ");

	if (!text_equal(text_without_credentials(a, arguments), arguments))
		return error_input(err, "a flag holds credentials, which would be written to the shared "
					"folder; use CUWHEEL_TORCH_INDEX");
	s->request.dir = choose_folder(a, &s->request);
	if ((!s->is_dry && take_folder(a, s, err) < 0) || plan(a, s, cells, err) < 0 || submit(a, s, 0, err) < 0)
		return -1;
	if (s->tasks.n == 0)
		note("nothing is left to do");
	return 0;
}

struct task_counts {
	size_t unfinished, killed, cancelled;
};

/* A shard counts for nothing, since the build makes up for it. */
static struct task_counts count_tasks(struct arena *a, const struct tasks *tasks)
{
	struct task_counts counts = { 0 };

	for (size_t i = 0; i < tasks->n; i++) {
		enum task_state state = tasks->v[i].phase == PHASE_WARM ? TASK_DONE : tasks_state(a, tasks->v[i].mark);

		counts.unfinished += state != TASK_DONE;
		counts.killed += state == TASK_STARTED;
		counts.cancelled += state == TASK_NEW;
	}
	return counts;
}

int submission_wait(struct arena *a, struct submission *s, struct error *err)
{
	if (slurm_wait(a, s->request.dir, &s->tasks, &s->arrays, err) < 0)
		return -1;

	struct task_counts counts = count_tasks(a, &s->tasks);

	for (size_t i = 0; i < s->arrays.n; i++)
		counts.cancelled += s->arrays.v[i].was_cancelled;
	/* Nodes fail and jobs get preempted, so what was killed runs once more, unless someone cancelled a job. */
	if (counts.killed == 0 || counts.cancelled)
		return 0;
	note("%zu tasks were killed; submitting what is left once more", counts.killed);
	s->request.force = false;
	return submit(a, s, 1, err) < 0 ? -1 : slurm_wait(a, s->request.dir, &s->tasks, &s->arrays, err);
}

int submission_conclude(struct arena *a, const struct submission *s, struct error *err)
{
	size_t unfinished = count_tasks(a, &s->tasks).unfinished;

	if (unfinished)
		return error_set(err, "%zu tasks did not succeed; the same command does only what is left", unfinished);
	if (!s->request.store)
		note("there is no store, so the wheels stay in %s", tasks_wheel_folder(a, s->request.dir));
	return 0;
}
