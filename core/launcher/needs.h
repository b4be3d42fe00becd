/* What any package needs for its cell, and upstream's flags may not say. */
#pragma once

#include "launcher/command.h"

/*
 * Raises the C++ standard of a file that gets torch's headers, spells out -arch=native, and in a cross build names the
 * target's folders.
 */
struct arguments needs_apply(struct arena *a, const struct launcher_settings *settings, const struct call *call);
/* The flags that make a build system's small program find the cell's GPUs; none if it does not look for any. */
struct strings needs_of_probe(struct arena *a, const struct launcher_settings *settings, const char *source);
