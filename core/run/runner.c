/* The scheduler starts each cell as soon as the wheels that it needs are done and the pool has room for it. */
#include "base/file.h"
#include "os/process.h"
#include "os/suspend.h"
#include "plan/failures.h"
#include "run/cache.h"
#include "run/dependencies.h"
#include "run/pool.h"
#include "run/sibling_wheels.h"

#define REFRESH_SECONDS 0.2
#define POLL_SECONDS 0.01

struct runner {
	struct arena *a;
	struct run *run;
	const struct run_observer *observer;
	struct pool pool;
	struct dependencies dependencies;
	const struct target *latest; /* This is the target of the cell that started last. */
};

/*
 * All first passes go before any second one, so that the doctor's findings come in the first minute. To save disk, a
 * cell that has begun is finished first instead. Next go the cells that have waited, and those that others need.
 */
static bool goes_before(const struct runner *r, const struct outcome *x, const struct outcome *y)
{
	if (x->pass != y->pass)
		return (x->pass < y->pass) != r->run->settings.saves_disk;
	if (x->has_waited != y->has_waited)
		return x->has_waited;
	return x->cell->is_added && !y->cell->is_added;
}

/* Returns the cell whose turn it is, or NULL if it must wait for a first pass that is running. */
static struct outcome *choose(const struct runner *r)
{
	const struct outcomes *all = &r->run->outcomes;
	struct outcome *best = NULL;
	bool is_examining = false;

	for (struct outcome *each = all->v; each < all->v + all->n; each++) {
		if (each->is_running)
			is_examining = is_examining || each->pass == 0;
		else if (!each->done && !each->awaited && (!best || goes_before(r, each, best)))
			best = each;
	}
	return best && best->pass > 0 && is_examining ? NULL : best;
}

/* Gives the waiting cells what there is for them, and reports the cells that are done. */
static void settle(struct runner *r)
{
	const struct outcomes *all = &r->run->outcomes;
	bool is_build = r->run->job->is_build;

	dependencies_provide(&r->dependencies);
	for (struct outcome *each = all->v; each < all->v + all->n && (each->done || is_build); each++) {
		if (!each->done || each->is_reported)
			continue;
		each->is_reported = true;
		if (is_build && !outcome_is_skipped(each) && !task_interrupt())
			failures_remember(r->a, each->cell,
					  (struct failure){ each->report.key, each->error, each->log });
		r->observer->finished(r->observer->context, each);
	}
}

static void start_cells(struct runner *r)
{
	for (struct outcome *next; (next = choose(r)) && pool_has_room(&r->pool, next);) {
		if (r->run->settings.saves_disk && r->latest)
			cache_release_torch(r->a, r->latest, &next->cell->target);
		r->latest = &next->cell->target;
		pool_start(&r->pool, next);
		if (next->done)
			settle(r);
	}
}

/* Returns when a pass has ended, or when it is time to show progress and look for room again. */
static void wait_for_cells(struct runner *r)
{
	double until = process_clock() + REFRESH_SECONDS;
	struct outcome *ended;

	while (!(ended = pool_reap(&r->pool)) && process_clock() < until)
		process_sleep(POLL_SECONDS);
	if (suspend_is_asked())
		queue_suspend(&r->pool.queue, r->pool.share.run);
	for (; ended; ended = pool_reap(&r->pool)) {
		dependencies_retry(&r->dependencies, ended);
		settle(r);
	}
}

int run_cells(struct arena *a, struct run *run, const struct run_observer *observer, struct error *err)
{
	struct runner r = { a, run, .observer = observer };
	enum status worst = STATUS_OK;

	if (dependencies_start(a, run, &r.dependencies, err) < 0 || pool_open(a, run, &r.pool, err) < 0)
		return -1;
	task_catch_interrupts();
	suspend_catch(true);
	do {
		settle(&r);
		for (start_cells(&r); r.pool.n; start_cells(&r)) {
			pool_refresh(&r.pool, observer);
			wait_for_cells(&r);
		}
	} while (!r.dependencies.has_failed && dependencies_break_cycle(&r.dependencies));
	suspend_catch(false);
	pool_refresh(&r.pool, observer);
	file_remove_abandoned(a, run->settings.work.out);
	if (run->settings.plan_dir)
		file_remove_abandoned(a, path_join(a, run->settings.work.out, SIBLINGS_FOLDER));
	if (r.dependencies.has_failed)
		return -1;
	for (size_t i = 0; i < run->outcomes.n; i++)
		worst = run->outcomes.v[i].status > worst ? run->outcomes.v[i].status : worst;
	return task_interrupt() ? 128 + task_interrupt() : (int)worst;
}
