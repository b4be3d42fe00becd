/* The device code that a call of nvcc asks for, beside that which the cell does. */
#pragma once

#include "launcher/arguments.h"
#include "wheel/arch.h"

#define GENCODE_FLAGS "-gencode --generate-code -arch --gpu-architecture -code --gpu-code"

/* The arches that the call names, all as machine code. */
struct archs gencode_asked(struct arena *a, const struct arguments *arguments);
/*
 * The list that gives each of the cell's GPUs all the features that upstream asked for on it. With any less, code
 * behind __CUDA_ARCH_FEAT_SM90_ALL and the like would silently drop out.
 */
struct archs gencode_choose(struct arena *a, const struct archs *wanted, const struct archs *asked);
/* Whether upstream meant the file for certain chips alone, and it gets others too. */
bool gencode_goes_beyond(const struct archs *chosen, const struct archs *asked);
