/* Changing cuwheel.yaml as its author would, so that comments and layout stay. */
#pragma once

#include "base/text.h"

/* The file's text with the name at the end of `packages`; NULL if it is listed already. Nothing is written. */
int listing_add(struct arena *a, const char *file, const char *name, const char **text, struct error *err) CHECKED;
