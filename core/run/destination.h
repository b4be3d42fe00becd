/* The user's environment that `install` puts wheels into. It changes as a whole, or not at all. */
#pragma once

#include "env/python_env.h"

struct destination {
	struct python_env env;
	const char *stage; /* inside it; goes with the arena, unless it is in use */
};

struct arrival {
	const char *name; /* normalised */
	const char *path;
	const char *url, *sha256; /* NULL unless it is published */
};

/* `path` is an environment or its Python; NULL stands for the active one. Waits for any other install into it. */
int destination_open(struct arena *a, const char *path, struct destination *destination, struct error *err) CHECKED;

/* What is known of an installed package. It is zeroed if there is none, if files of it are missing, or if it does not
 * import. */
struct present {
	const char *sha256; /* of the wheel, if it came from a URL */
	struct record record;
};

struct present destination_look_up(struct arena *a, const struct destination *destination, const char *distribution);
/* The packages that the wheel depends on, and that are not installed. */
int destination_lacks(struct arena *a, const struct destination *destination, const char *wheel, struct strings *names,
		      struct error *err) CHECKED;
/* With the dependencies that are missing. Nothing else that is there is changed. `added` gets each "name==version". */
int destination_install(struct arena *a, const struct destination *destination, const struct arrival *wheels,
			size_t count, struct strings *added, struct error *err) CHECKED;
