/* The whole repository: the CMake core and the torch binding in one wheel. */
#pragma once

#include <cuwheel/plugin.h>

int repository_patch(const struct cw_host *host, struct cw_job *job);
int repository_env(const struct cw_host *host, struct cw_job *job);
