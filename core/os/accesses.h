/* Running a program while the kernel reports each path that it, or anything that it starts, asks for. */
#pragma once

#include "os/process.h"

enum access_kind {
	ACCESS_LOOK,	/* at whether it is there, or what it is */
	ACCESS_OPEN,	/* to read it */
	ACCESS_REPLACE, /* so that nothing of an earlier file is left */
	ACCESS_NETWORK, /* has no path */
	ACCESS_UNKNOWN, /* the same: something was asked for, and the kernel does not say what */
};

struct access {
	enum access_kind kind;
	const char *path; /* absolute, but with any links and dots; it need not exist */
	pid_t pid;
};

/* The program waits meanwhile. The arena lasts only for the call. */
typedef void access_fn(struct arena *a, const struct access *access, void *context);

/* As process_status. Where the kernel can't report, as before Linux 5.5, there is one ACCESS_UNKNOWN. */
int accesses_watch(struct arena *a, const struct process *process, access_fn *notice, void *context,
		   struct error *err) CHECKED;

/*
 * For a process below a watched program. Between the two calls, the watcher also lists the paths that the caller's
 * session asks for, and then writes them to the file, each closed by a NUL. If it has missed any, no file appears.
 */
void accesses_start_list(void);
void accesses_end_list(struct arena *a, const char *file);
