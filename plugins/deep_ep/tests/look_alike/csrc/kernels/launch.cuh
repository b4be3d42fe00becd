#pragma once

#include "configs.cuh"

#ifndef DISABLE_SM90_FEATURES
/* ptxas refuses this before sm_90. */
__device__ inline void use_hopper()
{
	asm volatile("fence.proxy.async;");
}
#endif

inline void launch(void (*kernel)())
{
	cudaLaunchConfig_t settings = {}, *config = &settings;
#ifndef DISABLE_SM90_FEATURES
	cudaLaunchAttribute cluster = { cudaLaunchAttributeClusterDimension };
	int smem_size = 200000;

	cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, smem_size);
	settings.dynamicSmemBytes = smem_size;
	settings.attrs = &cluster;
	settings.numAttrs = 1;
#endif
	cudaLaunchKernelEx(config, kernel);
}
