/* This is a Python with its packages: a bare interpreter, an environment that cuwheel made, or one of the user's. */
#pragma once

#include "base/fields.h"
#include "toolchain/observed.h"

struct python_env {
	const char *dir;     /* It is NULL if the environment was found by its interpreter alone. */
	const char *program; /* This program runs the environment. It is NULL if that was only read. */
	const char *version; /* It reads like "3.12.1". If the environment was only read, it is like "3.12", or NULL. */
	const char
		/*
		 * This is the real interpreter, behind any shim or virtual environment. It is NULL for a folder of
		 * packages.
		 */
		*executable;
	bool is_free_threaded;
	const char *include, *libdir, *site;
	/* They are NULL without torch, the last also for a CPU build. */
	const char *torch_dir, *torch_version, *torch_cuda;
};

extern const struct field python_env_fields[];

/* Runs the program. Fails for anything but a usual CPython: debug builds have another ABI. */
int python_env_probe(struct arena *a, const char *program, struct python_env *env, struct error *err) CHECKED;
/* Does the same for the environment in that folder. */
int python_env_open(struct arena *a, const char *dir, struct python_env *env, struct error *err) CHECKED;
/* Runs nothing, so it works for any platform. `path` is an environment, its interpreter, or a folder of packages. */
int python_env_read(struct arena *a, const char *path, struct python_env *env, struct error *err) CHECKED;
/* Finds an installed Python such as "3.12". */
int python_env_find(struct arena *a, const char *minor, struct python_env *env, struct error *err) CHECKED;
/* Does the same, and has uv install that Python if there is none. */
int python_env_provide(struct arena *a, const char *minor, struct python_env *env, struct error *err) CHECKED;

/* Gives the version as a cell names it: "3.12" or "3.14t". */
const char *python_env_minor(struct arena *a, const struct python_env *env);
/* Lists the installed packages, as "name==version". */
struct strings python_env_packages(struct arena *a, const struct python_env *env);
int python_env_observe_torch(struct arena *a, const struct python_env *env, struct torch_identity *torch,
			     struct error *err) CHECKED;
/* Gives the folder with the headers of the environment's torch. */
const char *python_env_torch_headers(struct arena *a, const struct python_env *env);
