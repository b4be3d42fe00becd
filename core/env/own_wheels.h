/* The wheelhouse's other packages, which an environment takes from our own wheels, and never from an index. */
#pragma once

#include "base/text.h"

struct own_wheel {
	const char *name, *recipe; /* normalised; a requirement may use either */
	const char *path, *key;	   /* NULL until a wheel is at hand */
};

struct own_wheels {
	struct own_wheel *v;
	size_t n;
	const char *missing; /* the name of one that was needed, and was not at hand */
};

/* All of these take NULL for none. */

/* The one that a requirement names; or NULL. */
const struct own_wheel *own_wheels_find(struct arena *a, const struct own_wheels *own, const char *requirement);
/* The requirement, with a package's name in place of a recipe's. */
const char *own_wheels_rename(struct arena *a, const struct own_wheels *own, const char *requirement);
/* Lines for uv's constraints, which hold for dependencies at any depth. One that is not at hand leads nowhere. */
struct strings own_wheels_constraints(struct arena *a, const struct own_wheels *own,
				      const struct strings *requirements);
/* After uv has failed: sets `missing` and rewords the error, if that was the cause. Returns -1. */
int own_wheels_blame(struct arena *a, struct own_wheels *own, struct error *err);
