/* Pins name the exact compilers that are installed for a cell if the machine's own don't fit. They are in its key. */
#pragma once

#include "toolchain/target.h"

struct pins {
	struct strings cuda;	     /* The list is empty for a cell without CUDA. */
	bool cuda_is_from_conda;     /* Otherwise it comes from NVIDIA's Python packages. */
	struct strings host;	     /* These packages come from conda-forge, as do the next. */
	struct strings host_runtime; /* This is the libstdc++ of the oldest systems that the sysroot serves, if any. */
};

/* The pinned sysroot has this glibc. */
#define PINS_GLIBC "2.28"

/* `needs_libraries` asks for cuBLAS and its kin, which a target with torch always gets. */
struct pins pins_for(struct arena *a, const struct target *target, bool needs_driver_stub, bool needs_libraries);

enum toolchain_use { TOOLCHAIN_AUTO, TOOLCHAIN_SYSTEM, TOOLCHAIN_PINNED };

/* A request says what the compilers are chosen by. */
struct toolchain_request {
	const struct target *target;
	enum toolchain_use use;
	struct pins pins;
	bool compiles;		  /* A rehosted wheel needs only a Python. */
	struct strings variables; /* The build will get these. */
};
