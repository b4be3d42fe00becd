/* What a wheel is picked for: a recipe or package, and the system that is to run it. */
#pragma once

#include "config/config.h"
#include "spec/matrix.h"
#include "verify/installation.h"
#include "wheel/gpu.h"

struct pick_request {
	const char *recipe;	     /* its name, as in a cell's id */
	const char *distribution;    /* as name_for_file spells it; NULL without the recipe's file */
	const char *label, *version; /* the recipe's; or NULL */
	const json_t *options;	     /* that the wheel must have been built with, if --set names any; or NULL */
	const char *pinned;	     /* the only version that will do, in normal form; or NULL */

	struct target target;	    /* without arches; its glibc and CUDA are NULL if they are unknown */
	const char *python_version; /* as exactly as it is known */
	struct gpu *gpus;
	size_t gpu_count;
	struct installation *env;   /* that has the target's torch; or NULL */
	bool is_for_this_machine;   /* and so for its driver */
	bool wants_file;	    /* the pick is downloaded, and its binaries are checked against `env` */
	const char *present_sha256; /* of a wheel that needs neither; or NULL */
};

/* `reference` is a recipe, or the name of a recipe or package in the store, with or without ==VERSION. `settings` are
 * the values of --set. */
int pick_request_set_recipe(struct arena *a, const struct config *config, const char *reference,
			    const struct strings *settings, struct pick_request *request, struct error *err) CHECKED;
/* Reads the environment at that path, or that of python3 for NULL. If there is no python3, it is zeroed. */
int pick_request_read_env(struct arena *a, const char *path, struct python_env *env, struct error *err) CHECKED;
/*
 * The target is that environment, except for the axes that are given. Unless a
 * platform is given, it has this machine's glibc, and this machine's GPUs if the request has none yet.
 */
int pick_request_set_target(struct arena *a, const struct python_env *env, const struct axes *given,
			    struct pick_request *request, struct error *err) CHECKED;
