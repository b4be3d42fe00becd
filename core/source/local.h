/* A source that is a folder on this machine. It is never built in place, and never written to. */
#pragma once

#include "config/recipe.h"

/*
 * The digest of the folder's files, without version control, build leftovers, environments, the recipe's
 * own files and the output folder `out`. Unless `dest` is NULL, the files are also copied there.
 */
int local_snapshot(struct arena *a, const struct recipe *recipe, const char *out, const char *dest, const char **digest,
		   struct error *err) CHECKED;
/* The same digest, of a folder that no recipe names. */
int local_digest(struct arena *a, const char *dir, const char **digest, struct error *err) CHECKED;

/* A folder with this file is no part of a source. */
#define LOCAL_OUTPUT_MARK ".cuwheel-output"
