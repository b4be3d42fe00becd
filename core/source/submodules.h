/* What a tree's .gitmodules says. */
#pragma once

#include "base/text.h"

struct submodule {
	const char *name, *path;
	const char *url; /* or NULL */
};

struct submodules {
	struct submodule *v;
	size_t n;
};

struct submodules submodules_read(struct arena *a, const char *dir);
/* Zeroed if there is none. */
struct submodule submodules_at(const struct submodules *list, const char *path);
/* The paths of those whose folders are missing or empty, nested ones too. */
struct strings submodules_empty(struct arena *a, const char *dir);
