// Takes the place of upstream's launch templates: the real kernel files then record a launch instead of making one.
#pragma once

#include <cutlass/numeric_types.h>
#include <malloc.h>

#include "flash.h"

extern "C" {
char last_launch[200];
}

namespace FLASH_NAMESPACE
{
// A kernel writes `Size` columns of floats into its buffer, whatever the head size of the call.
template <class T, int Size, bool Causal>
void record(const char *family, const Flash_fwd_params &params, void *buffer, size_t rows)
{
	bool fits = params.d <= Size && params.d_rounded == Size &&
		    (!rows || malloc_usable_size(buffer) >= rows * Size * sizeof(float));

	snprintf(last_launch, sizeof last_launch, "%s %s %d %s %s", family,
		 std::is_same_v<T, cutlass::half_t> ? "fp16" : "bf16", Size, Causal ? "causal" : "full",
		 fits ? "fits" : "overflows");
}

template <class T, int Size, bool Causal> void run_mha_fwd_splitkv_dispatch(Flash_fwd_params &params, cudaStream_t)
{
	size_t splits = params.num_splits > 1 ? params.num_splits : 0;

	record<T, Size, Causal>("split", params, params.oaccum_ptr, splits * params.b * params.h * params.seqlen_q);
}

#define STAND_INS(Size)                                                                                     \
	template <class T, bool Causal> void run_mha_fwd_hdim##Size(Flash_fwd_params &params, cudaStream_t) \
	{                                                                                                   \
		record<T, Size, Causal>(params.num_splits > 1 ? "unsplit" : "fwd", params, nullptr, 0);     \
	}                                                                                                   \
	template <class T, bool Causal> void run_mha_bwd_hdim##Size(Flash_bwd_params &params, cudaStream_t) \
	{                                                                                                   \
		record<T, Size, Causal>("bwd", params, params.dq_accum_ptr,                                 \
					params.b * params.h * params.seqlen_q_rounded);                     \
	}

STAND_INS(32)
STAND_INS(64)
STAND_INS(96)
STAND_INS(128)
STAND_INS(192)
STAND_INS(256)
} // namespace FLASH_NAMESPACE
