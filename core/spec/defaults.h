/* The axes and arches that neither a request nor cuwheel.yaml names. */
#pragma once

#include "spec/matrix.h"

/* The python3 on PATH. What it lacks is NULL. */
struct default_python {
	const char *version;			/* "3.12" or "3.14t" */
	const char *torch_version, *torch_cuda; /* the second is NULL for a CPU build too */
};

/* Questions about this machine. Each one starts a program, so it is asked only if a default needs it, and only once. */
struct probes {
	struct default_python (*python)(struct arena *a);
	const char *(*toolkit)(struct arena *a); /* the version of the default CUDA toolkit, or NULL */
	struct archs (*gpus)(struct arena *a);
};

struct defaults {
	struct arena *a;
	const struct probes *probes;
	bool is_portable;    /* for a cuwheel.yaml, whose cells must not depend on this machine's torch or GPUs */
	bool is_torch_given; /* by the request, so that the recipe's default torch says nothing about CUDA */
	bool has_torch_index;

	/* The answers so far; zeroed at first. */
	bool knows_python, knows_toolkit, knows_gpus;
	struct default_python python;
	const char *toolkit;
	struct archs gpus;
};

/* Gives each empty axis its default. */
int defaults_fill(struct defaults *d, const struct recipe *recipe, struct axes *axes, struct error *err) CHECKED;
/* python3's torch, if it is a CUDA build of a version that an index can have; or NULL. */
const char *defaults_installed_torch(struct defaults *d);
/* Gives the cell its arch list. `given` is the request's, or NULL. `configured` is cuwheel.yaml's, and may be empty. */
int defaults_choose_archs(struct defaults *d, struct cell *cell, const char *given, const struct archs *configured,
			  struct error *err) CHECKED;
