/* What is inside one fatbin entry. */
#pragma once

#include "base/text.h"

struct payload {
	bool has_code;
	const char *kernel; /* the mangled name of one, or NULL */
	int toolkit;	    /* the major version that made it, or 0 */
};

/* `bytes` is followed by a NUL. These return false for something that is not what it should be. */
bool payload_read_cubin(struct arena *a, const char *bytes, size_t size, struct payload *payload);
bool payload_read_ptx(struct arena *a, const char *bytes, size_t size, struct payload *payload);
