/* A diff as people and tools write it, made into one that `git apply` takes as GNU patch would. */
#pragma once

#include "base/text.h"

struct hunks {
	const char *diff;
	long strip;	    /* leading folders to drop from its paths */
	bool lacks_context; /* a hunk has only its line number to go by */
};

/* `strip` is a digit, or NULL to find out. Fails if a part of the diff would be passed over, or its place is in doubt.
 */
int hunks_read(struct arena *a, const char *root, const char *diff, const char *strip, struct hunks *hunks,
	       struct error *err) CHECKED;
