/* Facts about this machine and process. */
#pragma once

#include "base/text.h"

/* The cores that this process may use, within its cgroup's quota. */
long machine_cores(struct arena *a);
/* The bytes that this process can count on: free memory, within its cgroup's limit. */
uint64_t machine_memory(struct arena *a);
/* As in a wheel's name: "linux_x86_64". */
const char *machine_platform(struct arena *a);
/* "2.36" */
const char *machine_glibc(void);
/* The columns of the terminal on stderr, or 0 if a line can't be redrawn there. */
int machine_terminal_width(void);
/* The time and this process's id, for the name of a log. */
const char *machine_stamp(struct arena *a);
/* The path that this program was run by, with its links. */
const char *machine_started_as(void);
/* A symbol from a shared object, which stays loaded. */
int machine_load_symbol(const char *library, const char *name, const void **symbol, struct error *err) CHECKED;
