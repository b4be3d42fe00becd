/* The compile cache is a folder of files. Any of them may be added or removed while builds run. */
#pragma once

#include "base/text.h"

int objects_prepare(struct arena *a, const char *dir, struct error *err) CHECKED;
/* Lists ccache's entries, relative to the folder. */
int objects_list(struct arena *a, const char *dir, struct strings *names, struct error *err) CHECKED;
bool objects_is_entry(struct arena *a, const char *name);
/*
 * Adds an entry from another cache, by rename. ccache keeps all that it knows about one command line in one
 * file, and two caches may know different things; the second is then put where ccache looks next.
 */
int objects_adopt(struct arena *a, const char *dir, const char *name, const char *path, struct error *err) CHECKED;
/* Gives a remote_storage for ccache that adds those places to the user's own. NULL leaves the setting alone. */
const char *objects_remote_storage(struct arena *a, const char *dir, const char *own);

/* Compiles of the same text take turns by the locks in this file of the cache. */
#define OBJECTS_LOCK "cuwheel.lock"

/* Gives a part of the cache that this user can't write to, or NULL. */
const char *objects_first_closed(struct arena *a, const char *dir);
/* Gives the umask that opens new entries to all who may write to the cache's folder, or NULL if that is its owner
 * alone. */
const char *objects_umask(struct arena *a, const char *dir);
