/* Where cuwheel keeps its state, and where its own files are installed. */
#pragma once

#include "base/text.h"

/* Gives an absolute path below $CUWHEEL_HOME, which defaults to $XDG_CACHE_HOME/cuwheel. */
const char *state_path(struct arena *a, const char *format, ...) PRINTF(2, 3);

/* Gives the path of a folder that all users of the state folder have in common, if this one can write to it. */
const char *state_common_path(struct arena *a, const char *name);

/* Gives the SHA-256 of a large file that rarely changes. The state folder remembers it by the file's identity. */
int state_digest(struct arena *a, const char *path, const char **digest, struct error *err) CHECKED;

/* Keeps `cache prune` from removing sources, environments and wheels until the arena is released. */
int state_hold(struct arena *a, struct error *err) CHECKED;
/* Takes the state for `cache prune`, and makes all others wait. Gives false if any process holds the state. */
bool state_try_own(struct arena *a);

/* The arena lasts only for the call. */
typedef int state_install_fn(struct arena *a, const char *dir, const void *context, struct error *err);

struct state_installer {
	state_install_fn *install;
	/* This check may be NULL. A folder that was complete can break, as when its Python is removed. */
	bool (*is_sound)(struct arena *a, const char *dir, const void *context);
	const void *context;
};

/* Takes a quick look, for callers that only ask about the folder and will not use it. */
bool state_is_installed(struct arena *a, const char *dir, const struct state_installer *installer);
/* Says whether the folder still has every file that was installed. A purger deletes files that nobody has read. */
bool state_is_whole(const char *dir);
/*
 * Makes the folder ready for use. An environment can't be moved, so one that is missing or not whole is made in
 * place, under a lock, and marked when it is complete.
 */
int state_install(struct arena *a, const char *dir, const struct state_installer *installer, struct error *err) CHECKED;

/* Gives the path of this program. */
const char *state_program(struct arena *a);
/* Finds an installed file such as "share/cuwheel/recipes" beside the program, or else beside its bin folder. */
const char *state_resource(struct arena *a, const char *name);
/* Gives the path of an installed script or template, such as ("python", "probe.py"). */
const char *state_data(struct arena *a, const char *folder, const char *name);

/*
 * Creates a private folder with no link in its path, which is removed when the arena is released. If the process is
 * killed instead, the next call from any process removes it.
 */
int state_scratch_dir(struct arena *a, const char *name, const char **path, struct error *err) CHECKED;
