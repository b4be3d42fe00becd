/* What a first recipe needs to know of a package, read from its sdist without running it. */
#pragma once

#include "base/text.h"

struct survey {
	const char *name, *version, *sha256;
	struct strings modules;	 /* to import */
	struct strings switches; /* variables that make setup.py compile, and not download or skip */
	size_t cuda_files;
	bool uses_torch, pins_cxx17;
};

/* A NULL version stands for the newest. */
int survey_sdist(struct arena *a, const char *name, const char *version, struct survey *survey,
		 struct error *err) CHECKED;
