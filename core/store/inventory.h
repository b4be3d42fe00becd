/* The wheels in a store. Its listing says which are there, and its manifest or they themselves say what they are. */
#pragma once

#include "store/manifest.h"
#include "store/store.h"

struct stocked {
	const struct store_file *file;
	struct wheel_name name;
	const char *plain;	   /* the file's name without a build tag, in lower case */
	const struct entry *entry; /* NULL until it is described */
};

struct inventory {
	struct store *store;
	struct stocked *v; /* by plain name, and within one from the highest build tag down */
	size_t n;
	const char *manifest;	      /* as it was read; or NULL */
	const char *manifest_problem; /* or NULL */
	struct entries known;
	json_t *positions; /* in `known`, by digest, and by name and stamp */
};

void inventory_init(struct inventory *inventory, struct store *store);
/* May be called again; what has been learned is kept. A package index lists only these distributions. */
int inventory_read(struct inventory *inventory, const struct strings *distributions, struct error *err) CHECKED;
/* Spares the download of a wheel that is at hand. */
void inventory_learn(struct inventory *inventory, const struct entry *entry);
/* Downloads the wheel unless it has an entry. May give STORE_MOVED. */
int inventory_describe(struct inventory *inventory, struct stocked *wheel, struct error *err) CHECKED;

/* The wheels that have this name but for the build tag. Gives their number. */
size_t inventory_siblings(struct arena *a, const struct inventory *inventory, const struct wheel_name *name,
			  struct stocked **first);
/*
 * The one of them that an installer would take for this CUDA and torch minor, which may be NULL; a name need
 * not tell those apart. NULL if there is none.
 */
struct stocked *inventory_current(struct arena *a, struct stocked *first, size_t count, const char *cuda,
				  const char *torch);
/* Whether the wheel is readable, and no higher build tag has taken its place. */
bool inventory_is_current(struct arena *a, const struct inventory *inventory, const struct stocked *wheel);
/* Whether a file may be named so in a store. */
bool inventory_allows_name(const char *name);
