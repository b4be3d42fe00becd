/* The target environment is the user's, which `install` puts wheels into. Its own Python runs target_env.py. */
#pragma once

#include "base/json.h"
#include "toolchain/python_env.h"

struct target_env {
	struct python_env python;
	struct strings sites;	   /* Installers write to these one or two folders. */
	const char *journal;	   /* This file lists the packages that uv was told to install, until uv has ended. */
	struct strings begun;	   /* A killed install was putting these packages in place. */
	struct strings unfinished; /* Of the begun packages, these look installed and are incomplete. */
	int locks[2];		   /* Each is a descriptor, or -1. */
};

struct installed_package {
	const char *sha256; /* It was installed from the wheel with this digest. */
	const char *metadata;
};

/* `path` is an environment or its Python, and NULL stands for the active one. Waits for any other install into it. */
int target_env_open(struct arena *a, const char *path, double deadline, struct target_env *env,
		    struct error *err) CHECKED;
/* `name` is normalised. The result is zeroed unless the package is there, its wheel is known, and its files match. */
struct installed_package target_env_look_up(struct arena *a, const struct target_env *env, const char *name);
/* Calls a function of target_env.py, and takes over `arguments`. The script's own words are the whole error. */
int target_env_call(struct arena *a, const struct target_env *env, const char *action, json_t *arguments,
		    json_t **answer, struct error *err) CHECKED;
/* Gives as much of the end of a program's output as an error can hold. */
const char *target_env_last_words(struct arena *a, const struct buffer *said);
