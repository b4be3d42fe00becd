/* A cell that has failed is built again with the rules of recipes/known/porting.yaml that its errors call for. */
#pragma once

#include "stages/work.h"

/* Gives the names of the rules that the log calls for and the work lacks. Without any, the error may gain advice. */
struct strings porting_find(struct work *work);
/* Makes the replacements of the work's rules in the tree, and fills in `work->ported`. */
int porting_edit(struct work *work, const char *tree) CHECKED;
/* Gives the launcher the flags of the work's rules. */
int porting_set_flags(struct work *work, struct launcher_settings *settings) CHECKED;
