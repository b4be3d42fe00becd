/* Downloads. */
#pragma once

#include "base/text.h"

/*
 * Appends the rest of the URL's content to `path`, which may hold its start from an earlier try. Dropped
 * connections and server errors are retried. The caller checks the digest.
 */
int http_download(struct arena *a, const char *url, const char *path, struct error *err) CHECKED;
