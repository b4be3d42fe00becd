/* A toolchain is the programs of this machine that one cell is built with. */
#pragma once

#include "toolchain/cross.h"
#include "toolchain/cuda.h"
#include "toolchain/host.h"
#include "toolchain/python_env.h"

/* These variables change where the compilers look. They reach the build, and count as observed inputs. */
#define TOOLCHAIN_SEARCH_VARIABLES \
	"CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH CMAKE_PREFIX_PATH PKG_CONFIG_PATH"

struct toolchain {
	struct python_env python;  /* Environments are made from this interpreter. */
	struct cuda cuda;	   /* It is zeroed for a cell that compiles no CUDA. */
	struct host_compiler host; /* It is zeroed for a rehosted wheel. */
	struct cross cross;
	struct strings remarks; /* These say which compilers were passed over, and why. */
};

extern const struct field toolchain_fields[];

/*
 * `user_env` is the environment whose Python is wanted, or NULL. After a failure, *missing names the part: "platform",
 * "tools", "python", "cuda" or "host-compiler".
 */
int toolchain_find(struct arena *a, const struct machine *machine, const struct toolchain_request *wanted,
		   const struct python_env *user_env, struct toolchain *toolchain, const char **missing,
		   struct error *err) CHECKED;
/* Finds the Pythons alone, for a wheel of any platform that has been compiled elsewhere. */
int toolchain_find_pythons(struct arena *a, const struct machine *machine, const struct target *target,
			   struct toolchain *toolchain, struct error *err) CHECKED;
/* Gives a digest of the programs that turn source into objects. It holds no path, and nothing of the linkers. */
int toolchain_digest(struct arena *a, const struct toolchain *toolchain, const char **digest,
		     struct error *err) CHECKED;
/* Gives what the build record says of the toolchain, and of the torch in `env`. */
int toolchain_observe(struct arena *a, const struct toolchain *toolchain, const struct python_env *env,
		      struct observed *observed, struct error *err) CHECKED;
