/* From a recipe and the values of each axis to cells. */
#pragma once

#include "cell/cell.h"

/* python and platform are never empty; torch and cuda only where the recipe does without them. */
struct axes {
	struct strings python, torch, cuda, platform;
	struct archs archs;
};

struct cells {
	struct cell *v;
	size_t n;
};

/* Appends the recipe's cells in a stable order. Axes that don't matter to it collapse. */
int matrix_expand(struct arena *a, const struct recipe *recipe, const struct axes *axes, struct cells *cells,
		  struct error *err) CHECKED;
/* Drops repeats, and refuses different cells that share an id or a wheel's name. */
int matrix_settle(struct arena *a, struct cells *cells, struct error *err) CHECKED;
