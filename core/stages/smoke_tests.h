/* The smoke tests themselves, in the environment that smoke.h makes. */
#pragma once

#include "stages/smoke.h"

/* With a library's path, the name of the check that loads it. */
#define SMOKE_LOAD "load "

/* The plugin's tests, then the recipe's; then each library that none has loaded is. Adds to work->checks. */
int smoke_run(struct smoke *smoke, const struct strings *libraries) CHECKED;
/* The libraries that such a run has loaded by themselves. */
struct strings smoke_loaded_alone(struct arena *a, const struct checks *checks);
