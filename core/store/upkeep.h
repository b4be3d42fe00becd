/* Withdrawing wheels from a store, and removing old ones. Both go on where a killed run stopped. */
#pragma once

#include "store/listings.h"

/* Marks the wheels with these file names. A NULL reason takes the mark away. */
int upkeep_yank(struct listings *l, const struct strings *names, const char *reason) CHECKED;

struct removal {
	struct strings names; /* sorted */
	uint64_t bytes;
};

/* All but the newest versions of each package and cell. A version that is yanked does not count as one of those. */
int upkeep_choose_old(struct listings *l, long keep, struct removal *removal) CHECKED;
/* Takes them off all lists, and only then removes them, with their signatures. */
int upkeep_remove(struct listings *l, const struct removal *removal) CHECKED;
