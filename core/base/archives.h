/* libarchive's handles. */
#pragma once

#include <archive.h>

#include "base/arena.h"

/* Hands the handle to the arena. */
struct archive *archive_owned(struct arena *a, struct archive *archive);
/* Why its last call failed. */
const char *archive_problem(struct archive *archive);
