/* This file finds the host's C and C++ compiler. */
#pragma once

#include "toolchain/pins.h"

struct host_compiler {
	const char *cxx, *cc;
	const char *version; /* The version reads like "12.2.0". */
	bool is_gcc, cc_is_gcc;
	const char *binutils; /* This is the folder of a pinned compiler's own binutils, or NULL. */
	struct strings parts; /* These programs turn source into objects. */
	const char *linker;   /* It may be NULL. */
};

/*
 * The user's $CXX is binding. Otherwise the default compiler is taken, or another gcc if that is too old for torch or
 * newer than `newest_gcc` (0: any). The pinned one serves if none fits, or if this machine's glibc is too new for the
 * target.
 */
int host_find(struct arena *a, const struct machine *machine, const struct toolchain_request *wanted, long newest_gcc,
	      struct host_compiler *host, struct error *err) CHECKED;
/* Says whether the user has set $CXX. The compiler of the active conda environment has set it by itself. */
bool host_is_named(struct arena *a);
/*
 * Takes out of a variable's flags those that conda's activation adds, and that the cell decides for itself: a -ccbin
 * that names $CXX, the folders of the environment's toolkit, and its run path.
 */
const char *host_without_activation(struct arena *a, const char *flags);
/* conda's gcc has this in its specs, and writes its own folder into the run path of every binary. */
#define HOST_RUN_PATH_SPEC "%\\{!static:-rpath [^}]*\\}"
/* Gives specs that keep the compiler from doing so, or NULL if it needs none. */
const char *host_link_specs(struct arena *a, const struct host_compiler *host);
bool host_has_header(struct arena *a, const struct host_compiler *host, const struct strings *include_dirs,
		     const char *header);
