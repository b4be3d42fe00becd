/* One package that `install` was asked for, and the cell that would build it for the user's environment. */
#pragma once

#include "run/destination.h"
#include "spec/selection.h"

struct order {
	const char *name, *version; /* as they were given; the second may be NULL */
	const char *reference;	    /* the recipe, if it is known */
	struct arrival wheel;	    /* its path is NULL until there is one */
	const char *origin;	    /* "store", "built" or "cached"; "present" if nothing has to be done */
	bool is_dependency;	    /* of a published wheel, and not named by the user */
	struct strings yanked_keys; /* of the store's wheels of it */
};

/* `request` has the settings, the arches and the finders. A package or version without a recipe gets one, as in `add`.
 */
int order_cell(struct arena *a, const struct order *order, const struct destination *destination,
	       struct selection request, struct cell *cell, struct error *err) CHECKED;
/* Gives 1 if the cell's wheel is installed, and was built against the torch that is there now. Fails if
 * it is one that was yanked. */
int order_is_present(struct arena *a, const struct order *order, const struct cell *cell,
		     const struct destination *destination, struct error *err) CHECKED;
