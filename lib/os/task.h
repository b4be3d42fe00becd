/*
 * A function that runs in a process of its own, so that a crash costs nothing else.
 *
 * A supervisor process adopts everything that the task starts. When the task ends, is cancelled, or
 * cuwheel itself dies, the supervisor ends that whole tree, including programs that left their group.
 */
#pragma once

#include <sys/types.h>

#include "base/text.h"

#define TASK_SUPERVISOR "supervisor"

struct task {
	bool is_nested; /* The task runs inside another, and shares that task's session. */
	pid_t supervisor;
	int exit_status; /* An ended task has its function's value here, or 128 plus a signal. */
};

/* The task's stdout and stderr are appended to `log`; NULL sends both to this process's stderr. */
int task_start(struct task *task, int (*run)(void *), void *argument, const char *log, struct error *err) CHECKED;
/* Waits up to `seconds`, and says whether the task has ended. */
bool task_wait(struct task *task, double seconds);
/* Returns when none of the task's processes is left. */
void task_cancel(struct task *task);

/* From now on SIGINT, SIGTERM and SIGHUP are noted instead of ending this process. */
void task_catch_interrupts(void);
/* Gives the signal that was noted, or 0. */
int task_interrupt(void);
