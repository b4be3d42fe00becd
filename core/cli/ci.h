/* What the actions of `ci` share. */
#pragma once

#include "ci/graph.h"
#include "cli/command.h"

/* Plans the selected cells against the store. Without one, all are to be built. */
int ci_plan(struct invocation *call, const struct config *config, const struct strings *names, const char *store,
	    const char *out, struct allowance allowance, struct graph *graph) CHECKED;
/* `names` are the operands after the action. Returns as a command does. */
int ci_slurm(struct invocation *call, const struct strings *names);
