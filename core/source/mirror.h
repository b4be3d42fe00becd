/* The cached objects of one git remote. */
#pragma once

#include <git2.h>

#include "base/text.h"

struct mirror {
	const char *url;
	git_repository *full;
	git_repository *shallow; /* apart, because libgit2 can read such a repository but not fetch into it */
};

typedef int mirror_fn(struct arena *scratch, const struct mirror *mirror, void *context, struct error *err);

/* Calls `use` with the mirror locked. After a failure it may be called again, with an empty mirror. */
int mirror_use(const char *url, mirror_fn *use, void *context, struct error *err) CHECKED;
/* The remote's refs as lines of "commit<tab>name", where "name^{}" is the commit of an annotated tag. */
int mirror_list_refs(struct arena *a, const struct mirror *mirror, const char **listing, struct error *err) CHECKED;
/* A commit by its full or short id, fetched if need be. */
int mirror_commit(struct arena *a, const struct mirror *mirror, const char *id, git_commit **commit,
		  struct error *err) CHECKED;
/* libgit2's last error. */
const char *mirror_problem(struct arena *a);
