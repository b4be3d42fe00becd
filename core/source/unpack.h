/* Tar and zip archives. */
#pragma once

#include "base/text.h"

/*
 * Creates `dest`, whose parent has no link in its path. A lone top folder becomes `dest` itself. An entry
 * that would land outside is an error.
 */
int unpack_archive(struct arena *a, const char *archive, const char *dest, struct error *err) CHECKED;
