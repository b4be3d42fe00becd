/* The wheels that are to be published, and the name that each gets in the store. */
#pragma once

#include "store/inventory.h"

enum parcel_action { PARCEL_SKIP, PARCEL_UPLOAD, PARCEL_REPLACE };

/* A wheel under one name. */
struct variant {
	const char *path, *name;
	struct entry entry;
};

struct parcel {
	struct variant given;
	struct wheel_name name;
	struct strings bundles; /* the paths of its signatures */

	struct variant final; /* as given, or with a new build tag */
	enum parcel_action action;
	bool was_sent, is_settled; /* settled: the store has these bytes under the final name */
};

struct batch {
	struct parcel *v;
	size_t n;
	struct strings distributions;
};

/* Verifies each wheel. An operand is a wheel, one of its signatures, or a folder of wheels. */
int batch_read(struct arena *a, const struct strings *operands, struct batch *batch, struct error *err) CHECKED;
/* Decides on each parcel that is not settled. May give STORE_MOVED. */
int batch_decide(struct batch *batch, struct inventory *inventory, bool replace, struct error *err) CHECKED;
/* Whether the file is named as a signature of that wheel. */
bool batch_is_bundle(const char *file, const char *wheel);
