/* These probes tell a fault of the machine from one of the source. They run before a build, and after any failure. */
#pragma once

#include "spec/build_spec.h"
#include "stages/work.h"

/* Fails if no build could work here. */
int health_check(struct work *work, struct error *err) CHECKED;
/* Gives what may stop a build here or slow it down, as one line each. */
struct strings health_warnings(struct work *work);
/* Puts the machine's fault before the cell's error, if a probe finds one. */
void health_explain(struct work *work, const struct build_spec *spec);
