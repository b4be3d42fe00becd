#include "run/pool.h"

#include "base/dir.h"
#include "base/hash.h"
#include "os/process.h"
#include "os/state.h"
#include "run/sibling_wheels.h"
#include "run/steps.h"
#include "run/worker.h"
#include "source/source.h"
#include "spec/workload.h"

/* All cells of one source take the commit that the first one found, even if the branch moves meanwhile. */
static void share_source(struct pool *pool, struct outcome *outcome)
{
	const char *address = source_address(pool->a, outcome->cell->recipe);

	if (!outcome->report.source_id)
		outcome->report.source_id = json_get_text(pool->sources, address);
	else if (!json_object_get(pool->sources, address))
		json_put_text(pool->sources, address, outcome->report.source_id);
}

/* What other runs' compiles hold now will be free again. An explicit limit wins over the machine's. */
static void find_limits(struct pool *pool)
{
	struct limits *own = &pool->share.limits[SCOPE_RUN], *machine = &pool->share.limits[SCOPE_MACHINE];

	machine->cores = machine_cores(pool->a);
	machine->memory = machine_memory(pool->a, queue_load(&pool->queue, 0, 0).current);
	own->cores = own->cores ? own->cores : machine->cores;
	own->memory = own->memory ? own->memory : machine->memory;
	machine->cores = own->cores > machine->cores ? own->cores : machine->cores;
	machine->memory = own->memory > machine->memory ? own->memory : machine->memory;
	pool->share.run = hash_number(pool->a, hash_random(pool->a));
}

int pool_open(struct arena *a, struct run *run, struct pool *pool, struct error *err)
{
	*pool = (struct pool){ a, run, run->settings.work.share, .sources = json_owned(a, json_object()) };
	if (state_hold(a, err) < 0 || queue_open(a, queue_path(a), &pool->queue, err) < 0)
		return -1;
	if (run->outcomes.n > 1 && state_scratch_dir(a, "run", &pool->common, err) < 0)
		return -1;
	find_limits(pool);
	for (size_t i = 0; i < run->outcomes.n; i++)
		share_source(pool, &run->outcomes.v[i]);
	return 0;
}

static bool must_stop(const struct pool *pool)
{
	double deadline = pool->run->settings.deadline;

	return task_interrupt() || (deadline > 0 && process_clock() >= deadline);
}

static void mark_stopped(struct arena *a, struct outcome *outcome)
{
	outcome_fail(a, outcome, task_interrupt() ? STATUS_FAILED : STATUS_DEADLINE,
		     task_interrupt() ? "cancelled" : "the deadline passed");
	if (file_append(outcome->log, arena_printf(a, "\nstopped: %s\n", outcome->error), ERROR_IGNORED) < 0)
		outcome->log = NULL;
}

/* A sibling that was added is built whole, and only if it is not up to date. */
static const struct run_settings *settings_for(const struct pool *pool, const struct cell *cell)
{
	struct run_settings *settings = arena_alloc(pool->a, sizeof *settings);

	*settings = pool->run->settings;
	settings->work.share = pool->share;
	settings->work.common = pool->common;
	if (!cell->is_added)
		return settings;
	settings->force = settings->work.recompile = false;
	settings->shard = (struct shard){ 0 };
	if (settings->plan_dir) /* Another job hands out this cell's wheel. */
		settings->work.out = path_join(pool->a, settings->work.out, SIBLINGS_FOLDER);
	return settings;
}

static int start_worker(const struct outcome *outcome, struct active *active, steps_fn *steps, struct error *err)
{
	struct arena a = { 0 };
	struct cell_run own = { active->cell, active->settings,
				work_start(&a, active->work, &active->settings->work, err), .report = outcome->report };

	own.work.own_wheels = sibling_wheels_of(&a, outcome);

	int rc = worker_start(&active->task, steps, &own, outcome->log);

	arena_release(&a);
	return rc;
}

static int launch(struct pool *pool, struct outcome *outcome, struct active *active, struct error *err)
{
	const struct recipe *recipe = outcome->cell->recipe;
	const struct run_job *job = steps_job_of(pool->run->job, outcome->cell);

	if (dir_create(path_dir(pool->a, outcome->log), err) < 0)
		return -1;
	if (recipe->plugin_failure)
		return file_append(outcome->log, recipe->plugin_failure, err) < 0
			       ? -1
			       : error_set(err, "%s", recipe->plugin_failure);
	if (must_stop(pool)) {
		mark_stopped(pool->a, outcome);
		return -1;
	}
	if (state_scratch_dir(job->lends_work ? pool->a : &active->work_arena, recipe->id, &active->work, err) < 0 ||
	    start_worker(outcome, active, job->passes[outcome->pass], err) < 0)
		return -1;
	outcome->work = job->lends_work ? active->work : NULL;
	active->session.id = active->task.supervisor;
	active->slot = queue_enter(
		&pool->queue, (struct slot){ .state = SLOT_CELL,
					     .share = work_share(pool->a, &active->settings->work, active->work) });
	active->forecast = workload_forecast(outcome->cell);
	return 0;
}

void pool_start(struct pool *pool, struct outcome *outcome)
{
	struct active *active = arena_alloc(pool->a, sizeof *active);
	struct error err;

	*active = (struct active){ outcome->cell, outcome->position, settings_for(pool, outcome->cell),
				   .start = process_clock() - outcome->seconds };
	outcome->events = (struct events){ 0 };
	share_source(pool, outcome);
	if ((outcome->is_running = launch(pool, outcome, active, &err) == 0)) {
		pool->v = arena_grow(pool->a, pool->v, pool->n, sizeof(struct active *));
		pool->v[pool->n++] = active;
		return;
	}
	if (!outcome->error)
		outcome_fail(pool->a, outcome, err.status, err.text);
	arena_release(&active->work_arena);
}

static void keep_work(struct arena *a, struct outcome *outcome, const char *work)
{
	const char *kept = state_path(a, "kept/%s", cell_slug(a, outcome->cell));

	dir_remove(kept);
	if (dir_create(path_dir(a, kept), ERROR_IGNORED) == 0 && file_rename(work, kept, ERROR_IGNORED) == 0)
		outcome->kept_work = kept;
}

static struct outcome *try_again(struct outcome *outcome)
{
	outcome->pass--;
	outcome->status = STATUS_OK;
	outcome->error = outcome->report.error = NULL;
	outcome->done = outcome->report.has_new_rules = false;
	return outcome;
}

static struct outcome *take_in(struct pool *pool, struct active *active, bool was_stopped)
{
	struct arena *a = pool->a;
	struct outcome *outcome = &pool->run->outcomes.v[active->position];
	const struct run_job *job = steps_job_of(pool->run->job, outcome->cell);
	bool was_last = ++outcome->pass == COUNT_OF(job->passes) || !job->passes[outcome->pass];
	struct error err;

	queue_leave(&pool->queue, active->slot);
	outcome->is_running = false;
	outcome->ended = process_clock();
	outcome->seconds = outcome->ended - active->start;
	outcome->events = events_read(a, active->work);
	if (was_stopped)
		mark_stopped(a, outcome);
	else
		outcome_collect(a, outcome, active->work, active->task.exit_status);
	if (costs_learn(a, &outcome->cell->recipe->costs, &outcome->events, outcome->report.status == CELL_BUILT,
			&err) < 0)
		note("warning: %s", err.text);
	share_source(pool, outcome);
	if (job->collect)
		outcome->collected = job->collect(a, active->settings, outcome->cell, active->work);
	if (active->settings->work.keep && was_last)
		keep_work(a, outcome, active->work);
	arena_release(&active->events_arena);
	arena_release(&active->work_arena);
	if (!was_stopped && outcome->report.has_new_rules)
		return try_again(outcome);
	outcome->done = was_last || outcome->error || outcome->report.status != CELL_OPEN;
	return outcome;
}

struct outcome *pool_reap(struct pool *pool)
{
	for (size_t i = 0; i < pool->n; i++) {
		struct active *active = pool->v[i];
		bool has_ended = task_wait(&active->task, 0);

		if (!has_ended && !must_stop(pool))
			continue;
		task_cancel(&active->task);
		memmove(&pool->v[i], &pool->v[i + 1], (--pool->n - i) * sizeof(struct active *));
		return take_in(pool, active, !has_ended);
	}
	return NULL;
}

/* The files that the build has not offered yet are taken to be average ones. */
static void estimate(const struct pool *pool, const struct active *active, struct outcome *outcome)
{
	const struct forecast *forecast = &active->forecast;
	struct queue_load load = queue_load(&pool->queue, pool->share.run, active->slot->share.cell);
	long seen = (long)outcome->events.file_count + load.offered,
	     unseen = !active->settings->shard.count && forecast->files > seen ? forecast->files - seen : 0;
	double each = forecast->files ? (forecast->cuda_seconds + forecast->host_seconds) / (double)forecast->files : 0;
	double left = (load.seconds_left + (double)unseen * each) / (double)pool->share.limits[SCOPE_RUN].cores;

	/* A file that has just ended may be in neither count. Without a forecast, nothing tells what will follow. */
	if (!forecast->files || seen > forecast->files)
		outcome->files_expected = 0;
	else if (seen + unseen > outcome->files_expected)
		outcome->files_expected = seen + unseen;
	left = left > load.longest_left ? left : load.longest_left;
	outcome->seconds_left = load.has_guesses || !forecast->files ? 0 : left;
}

void pool_refresh(struct pool *pool, const struct run_observer *observer)
{
	struct arena scratch = { 0 };
	const struct outcome **running = arena_alloc(&scratch, pool->n * sizeof(const struct outcome *));

	for (size_t i = 0; i < pool->n; i++) {
		struct active *active = pool->v[i];
		struct outcome *outcome = &pool->run->outcomes.v[active->position];
		uint64_t size = events_size(&scratch, active->work);

		if (size != active->events_size) {
			arena_release(&active->events_arena);
			outcome->events = events_read(&active->events_arena, active->work);
			active->events_size = size;
		}
		outcome->seconds = process_clock() - active->start;
		queue_report(&pool->queue, active->slot, machine_session_memory(&active->session));
		estimate(pool, active, outcome);
		outcome->running = queue_running(&scratch, &pool->queue, active->slot->share.cell);
		outcome->waits_for_others = queue_load(&pool->queue, 0, active->slot->share.cell).waiting &&
					    queue_load(&pool->queue, pool->share.run, 0).cores == 0 &&
					    queue_load(&pool->queue, 0, 0).cores;
		running[i] = outcome;
	}

	struct queue_load load = queue_load(&pool->queue, pool->share.run, 0);

	observer->progress(observer->context, running, pool->n,
			   (struct run_sample){ process_clock(), load.current, load.cores });
	arena_release(&scratch);
}
