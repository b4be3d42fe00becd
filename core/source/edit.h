/* Counted edits. One that fails names the file and the anchor. */
#pragma once

#include "config/recipe.h"

/* `path` is where the edit's file lies. Gives the number of places that were changed, or -1. */
int edit_one_file(struct arena *a, const char *path, const struct cw_edit *edit, struct error *err) CHECKED;
/* A recipe's edit, whose file may be a pattern. Its count is then for all the files together. */
int edit_apply(struct arena *a, const char *root, const struct recipe_edit *edit, struct error *err) CHECKED;
