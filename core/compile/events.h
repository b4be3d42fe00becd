/* A cell's event file: one line for each step, compile and link, appended to by many processes at once. */
#pragma once

#include "base/text.h"

struct compile_counts {
	long compiled, reused;
};

struct events {
	const char *step; /* the latest; NULL before the first */
	struct compile_counts cuda, host;
	const char *only_object;  /* what a pass that compiles one file alone has made; or NULL */
	struct strings put_off;	  /* the sources that it passed over */
	struct strings build_ids; /* of everything that was linked */
};

int events_add_step(struct arena *a, const char *work, const char *step, struct error *err) CHECKED;
int events_add_compile(struct arena *a, const char *work, bool cuda, bool reused, struct error *err) CHECKED;
int events_add_link(struct arena *a, const char *work, const char *build_id, struct error *err) CHECKED;
int events_add_only_object(struct arena *a, const char *work, const char *object, struct error *err) CHECKED;
int events_add_put_off(struct arena *a, const char *work, const char *source, struct error *err) CHECKED;
struct events events_read(struct arena *a, const char *work);
