/* Upstream's own PEP 517 build, in an environment with the cell's torch and behind the launcher. */
#pragma once

#include "build/job.h"

/* Finds or creates job->venv, from the requirements of the recipe, the plugin and pyproject.toml. */
int backend_prepare(struct cw_job *job) CHECKED;
/* Runs the build with all but one source put off. That it then fails to link is no error. */
int backend_compile_only(struct cw_job *job, const char *source) CHECKED;
/* Gives the wheel as upstream made it. */
int backend_build(struct cw_job *job, const char **wheel) CHECKED;
