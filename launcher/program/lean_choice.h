/* This decides which of torch's and Python's headers a file can't be using. docs/explanation/lean-headers.md has the
 * rules. */
#pragma once

#include "program/pass_text.h"

/* These headers do little but include others, and are replaced by copies that include fewer. */
#define LEAN_UMBRELLAS                                                                                                \
	"torch/extension.h torch/all.h torch/script.h torch/autograd.h torch/types.h torch/utils.h ATen/Functions.h " \
	"ATen/NativeFunctions.h"

/* This folder of torch's headers is on the search path too. */
#define LEAN_API "torch/csrc/api/include"

struct lean_file {
	const char *name; /* A header of torch's has the name by which it is included, and any other has "". */
	bool is_umbrella;
	bool is_left_out;
};

struct lean_choice {
	struct lean_file *files;       /* Each file of the pass has an entry here. */
	struct strings left_out, kept; /* These are the sorted names of the files. */
};

/* `own` is the package's own text, from all passes. */
struct lean_choice lean_choose(struct arena *a, const struct launch *l, const struct pass_text *pass, const char *own);
/* Says whether the copy of an umbrella does without the header of this name. */
bool lean_choice_drops(const struct lean_choice *choice, const char *name);
