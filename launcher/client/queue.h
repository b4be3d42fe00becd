/*
 * The queue is a table of all compiles on a machine, in a file of the state folder. There is no server: whoever changes
 * the table starts the compiles that may now run. The slots of processes that died are cleared within a second.
 */
#pragma once

#include "client/admission.h"
#include "os/shared_file.h"

struct queue {
	struct shared_file file;
	struct queue_table *table;
};

/* Gives the queue's file for this machine. */
const char *queue_path(struct arena *a);
int queue_open(struct arena *a, const char *path, struct queue *queue, struct error *err) CHECKED;

/* The slot is this process's until it leaves or dies. */
struct slot *queue_enter(const struct queue *queue, struct slot request);
void queue_leave(const struct queue *queue, struct slot *slot);
/* A slot is passed on to a child process by its position. A wrong position gives NULL. */
long queue_position(const struct queue *queue, const struct slot *slot);
struct slot *queue_slot_at(const struct queue *queue, long position);

void queue_set_state(const struct queue *queue, struct slot *slot, enum slot_state state);
/* Returns once the compile may run. Gives false if the compile was cancelled instead. */
bool queue_wait_turn(const struct queue *queue, struct slot *slot);
/* Notes the memory that is held now. Gives false if the compile must stop, and wait again. */
bool queue_report(const struct queue *queue, struct slot *slot, uint64_t bytes);
/* Corrects the guesses for other files by a compile that has succeeded. */
void queue_learn(const struct queue *queue, const struct slot *slot);
/* ninja waits for all that it has started before it reports a failure, so what is still waiting gives up. */
void queue_cancel_group(const struct queue *queue, const struct slot *failed);

/* Stops this process and all that it has started, until it is continued. Other runs get its cores meanwhile. */
void queue_suspend(const struct queue *queue, uint64_t run);

struct queue_load {
	long offered;	     /* This many compiles have not ended. */
	long waiting, cores; /* This many compiles want a core, and this many cores are in use. */
	uint64_t current, reserved;
	double seconds_left, longest_left; /* These are CPU times. */
	bool has_guesses;
};

/* Gives the load of one cell of one run. In either place, 0 stands for all. */
struct queue_load queue_load(const struct queue *queue, uint64_t run, uint64_t cell);
/* Lists the running compiles of one cell, as in "kernel.cu 45 s". */
struct strings queue_running(struct arena *a, const struct queue *queue, uint64_t cell);
