/* Sources in git repositories. */
#pragma once

#include "config/recipe.h"

/* A branch, tag, other ref, or full or short commit, as a full commit id. A full id needs no network. */
int git_source_resolve(struct arena *a, const char *url, const char *ref, const char **commit,
		       struct error *err) CHECKED;
/* Writes the commit's files, and those of the listed submodules only. A closing "**" takes in nested ones. */
int git_source_export(struct arena *a, const struct recipe *recipe, const char *commit, const char *dest,
		      struct error *err) CHECKED;
/* The commit's own files alone, to be read. */
int git_source_peek(struct arena *a, const char *url, const char *commit, const char *dest, struct error *err) CHECKED;
