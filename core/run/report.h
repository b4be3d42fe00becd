/* A cell's process reports to the main process through a file in its work folder. */
#pragma once

#include "spec/checks.h"
#include "toolchain/toolchain.h"

enum cell_status { CELL_OPEN, CELL_SKIPPED, CELL_CACHED, CELL_BUILT, CELL_WARMED };

/* Each pass over a cell starts from the report of the one before. Texts are NULL until they are known. */
struct report {
	enum cell_status status;
	const char *source_id, *key;
	const char *reason;	 /* This says why the cell is built or skipped. */
	struct strings warnings; /* These tell of the machine. */
	const char *remark;	 /* This says why the published objects or the donor were of no use. */
	struct toolchain toolchain;
	const char *wheel;
	const char *earlier_wheel; /* The output folder had this wheel of the same name. */
	const char *source, *spec; /* `source` wrote these. `kit` gives its folder as the first. */
	struct strings left_out;
	struct strings slice; /* A shard compiled these files. */
	struct checks checks;
	const char *diff;	      /* `source --diff` prints this. */
	bool failed_upstream;	      /* Upstream's own build has failed, and `shell` can repeat that. */
	const char *missing;	      /* The cell failed for lack of this sibling's wheel. */
	struct strings porting_rules; /* The cell is built with these rules. */
	bool has_new_rules;	      /* The failure has added to them, so the cell is tried again. */
	struct strings ported;
	const char *error;
	long exit_status; /* It counts only with an error. */
};

/* Returns the name that --json gives the status. */
const char *report_status_name(struct arena *a, enum cell_status status);
int report_save(struct arena *a, const struct report *report, const char *work, struct error *err) CHECKED;
/* Returns false, and leaves `report` as it was, if the folder has none. */
bool report_load(struct arena *a, const char *work, struct report *report);
