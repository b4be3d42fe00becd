/* The host's C and C++ compiler. */
#pragma once

#include "base/text.h"

struct host_compiler {
	const char *cxx, *cc;
	const char *version; /* "12.2.0" */
	bool is_gcc, cc_is_gcc;
};

/* $CXX is binding. Otherwise the default one, or an older gcc if that is newer than `newest_gcc` (0: any). */
int host_find(struct arena *a, long newest_gcc, struct host_compiler *host, struct error *err) CHECKED;
/* The programs that turn source into objects. */
struct strings host_parts(struct arena *a, const struct host_compiler *host);
bool host_has_header(struct arena *a, const struct host_compiler *host, const struct strings *include_dirs,
		     const char *header);
