/* The one file that joins kernels which were compiled without torch's headers to the cell's torch. */
#pragma once

#include "stages/work.h"

/* The name of the check that says whether the kernels serve every torch. */
#define BRIDGE_CHECK "shared-kernels"

/*
 * Compiles it, if the spec asks for shared kernels. From then on the launcher gives kernel files the stand-ins for
 * torch's headers. If this torch does not fit them, that is no failure, and a check says why.
 */
int bridge_make(struct work *work, const struct build_spec *spec, const struct python_env *env) CHECKED;
/* After the build: adds the check, unless bridge_make has. */
void bridge_conclude(struct work *work);
