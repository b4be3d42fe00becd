/* Advice says what to try after a failure. It rests on the words of compilers and of Python, so it is only a hint. */
#pragma once

#include "spec/build_spec.h"
#include "stages/smoke_driver.h"

struct build_failure {
	const char *cause;	/* diagnose_log has found this. */
	struct strings failed;	/* The calls for these files have failed. */
	struct strings omitted; /* The source lacks these, each given as "name: reason". */
};

/* Gives NULL if there is nothing to add. */
const char *advice_for_build(struct arena *a, const struct build_spec *spec, const struct build_failure *failure);
/* `said` is the last line of a smoke test. */
const char *advice_for_smoke(struct arena *a, enum smoke_cause cause, const char *said);
/* Gives the advice for a build that has compiled no CUDA file. */
const char *advice_for_no_kernels(struct arena *a, const struct build_spec *spec);
/* Gives the source's file that an error points to, as a path from the root, or NULL. */
const char *advice_own_file(struct arena *a, const struct build_spec *spec, const char *cause);
