/* This file finds the CUDA toolkit, and asks what it can do. */
#pragma once

#include "toolchain/pins.h"

struct cuda {
	const char *home;     /* The path has no links in it. */
	const char *version;  /* The version reads like "13.0.88". */
	struct archs archs;   /* nvcc can build for these. */
	bool has_random_seed; /* nvcc knows --frandom-seed. */
	bool is_pinned;
};

/* Finds the toolkit that $CUDA_HOME names, or else the one on PATH or in /usr/local/cuda. */
bool cuda_find_default(struct arena *a, struct cuda *cuda);
/*
 * Takes $CUDA_HOME's if it has the cell's major, else an installed one of its minor or major, else the pinned one.
 * `rejected` are the homes that don't count.
 */
int cuda_find(struct arena *a, const struct toolchain_request *wanted, const struct strings *rejected,
	      struct cuda *cuda, struct error *err) CHECKED;
/* Tells whether $CUDA_HOME names another toolkit than /usr/local/cuda, which container images set it to. */
bool cuda_is_named(struct arena *a);
/* Opens the toolkit in that folder. */
int cuda_open(struct arena *a, const char *home, struct cuda *cuda, struct error *err) CHECKED;
/* Tells whether nvcc can build for the arch. */
bool cuda_knows(const struct cuda *cuda, struct arch arch);
int cuda_check_archs(struct arena *a, const struct cuda *cuda, const struct archs *archs, struct error *err) CHECKED;
/* conda keeps a toolkit's include and lib below targets/ alone. Gives that folder, or NULL for any other toolkit. */
const char *cuda_target_folder(struct arena *a, const struct cuda *cuda);
/* Gives the newest major version of gcc that nvcc accepts, or 0 if it does not say. */
long cuda_newest_gcc(struct arena *a, const struct cuda *cuda);
/* Gives the programs and data that turn source into objects, and with `for_links` also those that link them. */
struct strings cuda_parts(struct arena *a, const struct cuda *cuda, bool for_links);
