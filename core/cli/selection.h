/* From recipes, flags and what this machine has, to cells and the settings for building them. */
#pragma once

#include "build/job.h"
#include "cell/matrix.h"
#include "cli/command.h"

/* clang-format off */
#define SELECTION_FLAGS \
	{ FLAG_PYTHON, "Python versions (default: that of python3)" }, \
	{ FLAG_TORCH, "torch versions (default: python3's CUDA torch, or else the recipe's)" }, \
	{ FLAG_CUDA, "CUDA versions, or cpu (default: that torch's, or else the toolkit's)" }, \
	{ FLAG_PLATFORM, "platforms (default: this machine's)" }, \
	{ FLAG_CELL, "one cell by its id; may be repeated" }, \
	{ FLAG_ARCHS, "GPU architectures (default: this machine's GPUs, or else the recipe's)" }, \
	{ FLAG_SET, "change a key of the recipe, as in options.dtypes=[bf16]; may be repeated" }

#define RESOURCE_FLAGS \
	{ FLAG_TORCH_INDEX, "the package index that has torch; {cuda_tag} stands for cu130 and so on" }, \
	{ FLAG_JOBS, "compiles at once (default: $MAX_JOBS, or else what cores and memory allow)" }, \
	{ FLAG_MEMORY, "the memory that compiles may take together, as in 16GB" }, \
	{ FLAG_DEADLINE, "stop with status 124 after this long, as in 90m; finished objects are kept" }
/* clang-format on */

int selection_cells(struct invocation *call, struct cells *cells) CHECKED;
int selection_settings(struct invocation *call, const char *default_out, struct build_settings *settings) CHECKED;
