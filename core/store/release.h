/* One release of a repository on GitHub or Gitea: finding it, creating it, and its notes. */
#pragma once

#include "store/forge.h"

struct release {
	struct forge forge;
	const char *tag;
	long id; /* 0 until it is found */
	const char *upload_url;
	bool is_unfinished; /* a draft that cuwheel made, and has not published yet */
	bool is_draft, is_immutable;
};

/* "OWNER/REPO@TAG", with the server's URL in front for Gitea. */
struct release release_parse(struct arena *a, const char *address, bool is_gitea);
/* Leaves the id at 0 if there is none. Drafts are looked for only if `with_drafts`. */
int release_find(struct release *release, bool with_drafts, struct error *err) CHECKED;
/* As a draft, since an immutable release takes no files once it is published. */
int release_find_or_create(struct release *release, struct error *err) CHECKED;
/* Sets cuwheel's part of the notes, and publishes its own draft. 1 if that changed anything. */
int release_finish(struct release *release, const char *notes, struct error *err) CHECKED;
