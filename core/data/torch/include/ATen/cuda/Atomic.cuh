#pragma once

#include <c10/util/BFloat16.h>
#include <c10/util/complex.h>

inline __device__ float gpuAtomicAdd(float *sum, float term)
{
	return atomicAdd(sum, term);
}

template <class Real> inline __device__ void gpuAtomicAdd(c10::complex<Real> *sum, c10::complex<Real> term)
{
	gpuAtomicAdd(&sum->real_, term.real_);
	gpuAtomicAdd(&sum->imag_, term.imag_);
}
