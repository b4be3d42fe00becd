/* The proof that a wheel's binaries were compiled and linked by this build, and not downloaded. */
#pragma once

#include "build/job.h"

/* Adds to job->checks, and gives the members that this build linked. Fails only if it can't look. */
int proof_check(struct cw_job *job, struct strings *own_binaries) CHECKED;
