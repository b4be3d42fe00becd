/* The pool holds the cells whose workers are running. It starts them, watches them, and takes in what they leave. */
#pragma once

#include "client/costs.h"
#include "client/queue.h"
#include "os/machine.h"
#include "os/task.h"
#include "run/run.h"

struct active {
	const struct cell *cell;
	size_t position; /* The outcomes move when a sibling is added, so no pointer to one is kept. */
	const struct run_settings *settings;
	struct arena work_arena, events_arena;
	const char *work;
	struct task task;
	struct session session;
	struct slot *slot;
	struct forecast forecast;
	double start;
	uint64_t events_size;
};

struct pool {
	struct arena *a;
	struct run *run;
	struct share share; /* The run's limits are completed by the machine's. */
	struct queue queue;
	const char *common;
	json_t *sources; /* This maps a source's address to its id, once that is known. */
	struct active **v;
	size_t n;
};

int pool_open(struct arena *a, struct run *run, struct pool *pool, struct error *err) CHECKED;
/* Tells whether the cell may start beside those that are running. room.c has the rules. */
bool pool_has_room(const struct pool *pool, const struct outcome *next);
/* Starts the cell's next pass. If that fails, the outcome is done. */
void pool_start(struct pool *pool, struct outcome *outcome);
/* Returns the outcome of one cell whose pass has ended or had to be stopped, or NULL if there is none. */
struct outcome *pool_reap(struct pool *pool);
/* Brings the running cells' outcomes up to date, and shows them to the observer. */
void pool_refresh(struct pool *pool, const struct run_observer *observer);
