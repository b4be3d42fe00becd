/* The latest failed build of each cell, which the state folder remembers until one succeeds. */
#pragma once

#include "plan/plan.h"

/* Takes it away if there is no error. */
void failures_remember(struct arena *a, const struct cell *cell, struct failure failure);
/* For the cells to build. */
void failures_recall(struct arena *a, struct plan *plan);
