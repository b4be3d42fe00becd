/* Facts about this machine and process. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* This is the machine that builds, which may differ from a cell's target. */
struct machine {
	const char *platform; /* This is spelled as in a wheel's name: "linux_x86_64". */
	const char *glibc;    /* This is a version such as "2.36". */
};

struct machine machine_here(struct arena *a);
/* A compile that runs has about this many processes, and so do four that wait. */
enum { MACHINE_PROCESSES_PER_JOB = 16, MACHINE_UNLIMITED = 16384 };

/* Gives how many more processes and threads may start, by ulimit and by the cgroup, up to MACHINE_UNLIMITED. */
long machine_spare_processes(struct arena *a);
/* Gives the number of cores that this process may use, within its cgroup's quota and the limit on processes. */
long machine_cores(struct arena *a);
/* Gives the bytes that are free within the cgroup's limit, plus `ours`, which the caller's programs use already. */
uint64_t machine_memory(struct arena *a, uint64_t ours);

/* The caller sets the id of a session and zeroes the rest, which machine_session_memory keeps up to date. */
struct session {
	pid_t id, members[1024];
	size_t count;
	int quiet_looks; /* So many more calls do without a search for new members. */
};

/* Gives the bytes that a session's processes hold. Pages of files count once, for the process that has the most. */
uint64_t machine_session_memory(struct session *session);
/* Gives the id of `program` if it runs this process, directly or through a shell that passes failures on; else 0. */
pid_t machine_started_by(struct arena *a, const char *program);
/* Gives the id of a process's parent, or 0 if there is no such process. */
long machine_parent_of(struct arena *a, long pid);
/* Counts the ancestors of this process that run a program from that folder. */
long machine_ancestors_in(struct arena *a, const char *dir);
/* Gives a text that processes have in common if they compete for the same cores. */
const char *machine_identity(struct arena *a);
/* Gives the columns of the terminal on stderr, or 0 if a line can't be redrawn there. */
int machine_terminal_width(void);
/* Gives the time and this process's id, for the name of a log. */
const char *machine_stamp(struct arena *a);
/* Gives the path that this program was run by, without resolving its links. */
const char *machine_started_as(void);
/* Looks a symbol up in a shared object, which stays loaded. */
int machine_load_symbol(const char *library, const char *name, const void **symbol, struct error *err) CHECKED;
