/* All that upstream's build has read or looked for outside its work folder, so that a later run can look again. */
#pragma once

#include "os/process.h"
#include "stages/work.h"

/* In the work folder. */
#define INPUTS_FILE "inputs"

/* As process_status, and adds to that file. */
int inputs_record(struct work *work, const struct process *process) CHECKED;
/* Why a build with the inputs in such a file might now come out differently; or NULL. */
const char *inputs_changed(struct arena *a, const char *file);
