/* Installing the pinned compilers, without root. */
#pragma once

#include "spec/pins.h"

/* *home is laid out as NVIDIA's own installer does it. */
int provision_cuda(struct arena *a, const struct pins *pins, const char **home, struct error *err) CHECKED;
/* A gcc whose binaries run wherever the sysroot's glibc does. *binutils is the folder with its nm, ar and strip. */
int provision_host(struct arena *a, const struct pins *pins, const char **cxx, const char **binutils,
		   struct error *err) CHECKED;
/* `minor` is such as "3.12" or "3.14t". */
int provision_python(struct arena *a, const char *minor, const char **program, struct error *err) CHECKED;
