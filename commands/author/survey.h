/* A survey reads what a first recipe needs from a package's source, without running it. survey/ has the script. */
#pragma once

#include "config/recipe.h"

struct survey_request {
	enum source_kind kind; /* The kind is pypi, git or path. */
	const char *location;  /* It is written as in a recipe, but a path is absolute. */
	const char *name,
		*version;	/* The survey finds out each that is NULL. On the index it takes the newest version. */
	const char *ref;	/* NULL stands for the commit that HEAD is now. */
	const char *archs;	/* The recipe gets these arches, or the usual ones for NULL. */
	const char *recipe_dir; /* The recipe's paths start at this folder, whose own path has no links. */
	const struct node *known; /* This is the package's row of recipes/known/sources.yaml, or NULL. */
};

struct survey {
	const char *name, *version, *sha256;
	const char *recipe;	  /* The recipe is YAML text. */
	const char *source_alone; /* This text has only the recipe's keys that name the package and its source. */
	struct strings warnings;
	struct strings changes; /* Each says what an edit of the recipe does, as "FILES, since ...". */
	struct strings modules; /* The smoke test imports these. */
	struct strings
		switches; /* Each "NAME=value" makes the build compile its kernels, and not download or skip them. */
	long cuda_files;
	bool uses_torch;
};

int survey_source(struct arena *a, const struct survey_request *request, struct survey *survey,
		  struct error *err) CHECKED;
