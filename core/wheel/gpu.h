/* GPUs by name or compute capability. */
#pragma once

#include "base/text.h"

struct gpu {
	const char *name; /* as it was given */
	int sm;
};

/* "8.9", "sm_89", "H100" or "RTX4090". */
int gpu_parse(struct arena *a, const char *text, struct gpu *gpu, struct error *err) CHECKED;
/* The compute capabilities in use, each with the name of its best-known GPU. Ends with a zeroed entry. */
extern const struct gpu gpu_generations[];
