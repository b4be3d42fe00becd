#pragma once

#include <cuda.h>

#include <cuwheel/stand_in.h>

/* In bridge.cpp. Throws what the cell's torch would. */
extern "C" __attribute__((visibility("hidden"))) void cuwheel_cuda_failed(cudaError_t error, const char *file,
									  int line);

#define C10_CUDA_CHECK(call)                                                    \
	do {                                                                    \
		if (const cudaError_t cuwheel_error = (call))                   \
			cuwheel_cuda_failed(cuwheel_error, __FILE__, __LINE__); \
	} while (0)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
