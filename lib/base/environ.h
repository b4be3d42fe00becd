/* Environments for child processes, as lists of "NAME=value". */
#pragma once

#include "base/text.h"

/* Gives a variable of this process, or NULL if it is unset or empty. */
const char *environ_value(const char *name);
/* Gives all variables of this process. */
struct strings environ_all(struct arena *a);
/* Copies this process's variables whose names match one of the space-separated shell patterns. */
void environ_inherit(struct arena *a, struct strings *env, const char *patterns);
/*
 * Gives the variables that any program needs in order to run, and none that could be a secret. They are chosen by a
 * list of allowed names, because a token can have any name.
 */
struct strings environ_scrubbed(struct arena *a);
/* Gives the names of the variables that look like secrets. */
struct strings environ_secret_names(struct arena *a, const struct strings *env);

const char *environ_get(const struct strings *env, const char *name);
/* A NULL value removes the variable. */
void environ_set(struct arena *a, struct strings *env, const char *name, const char *value);
/* Sets every variable of `more`. */
void environ_update(struct arena *a, struct strings *env, const struct strings *more);
/* Puts a folder at the front of a colon-separated variable. */
void environ_prepend(struct arena *a, struct strings *env, const char *name, const char *dir);

/* These variables limit the threads of NumPy, torch and uv. They are among the scrubbed ones. */
#define ENVIRON_THREAD_COUNTS \
	"OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS RAYON_NUM_THREADS TOKIO_WORKER_THREADS"
