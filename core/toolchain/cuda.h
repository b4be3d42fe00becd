/* The CUDA toolkit, and this machine's GPUs. */
#pragma once

#include "toolchain/tools.h"
#include "wheel/arch.h"

struct cuda {
	const char *home; /* with links resolved */
	const char *nvcc;
	const char *version; /* "13.0.88" */
	const char *help;    /* nvcc's, which lists what it can do */
};

/* The toolkit that $CUDA_HOME names, or else the one on PATH or in /usr/local/cuda. */
bool cuda_find_default(struct arena *a, struct cuda *cuda);
/*
 * A toolkit for a version such as "13.0", or else one of the same major. $CUDA_HOME is binding. From CUDA 13
 * on, a missing one is installed from NVIDIA's Python packages.
 */
int cuda_find(struct arena *a, const struct tools *tools, const char *version, struct cuda *cuda,
	      struct error *err) CHECKED;
bool cuda_has_flag(const struct cuda *cuda, const char *flag);
int cuda_check_archs(struct arena *a, const struct cuda *cuda, const struct archs *archs, struct error *err) CHECKED;
/* The newest major version of gcc that nvcc accepts; 0 if it does not say. */
long cuda_newest_gcc(struct arena *a, const struct cuda *cuda);
/* The programs and data that turn source into objects. */
struct strings cuda_parts(struct arena *a, const struct cuda *cuda);

/* Empty if there is no GPU. */
struct archs cuda_local_gpus(struct arena *a);
