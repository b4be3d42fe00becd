/* Picked wheels as text for the files that installers read. */
#pragma once

#include "store/pick.h"

struct pin {
	const char *name, *url, *sha256, *file;
	const char *marker; /* for one of several Pythons or platforms; or NULL */
};

struct pin_list {
	struct pin *v; /* those of one package are neighbours */
	size_t n;
};

/* `given` are the axes that the pins span. */
struct pin pin_of(struct store *store, const struct stored_wheel *wheel, const struct target *target,
		  const struct axes *given);
/* For requirements.txt. */
const char *pin_list_for_pip(struct arena *a, const struct pin_list *pins);
/* For pyproject.toml. */
const char *pin_list_for_uv(struct arena *a, const struct pin_list *pins);
