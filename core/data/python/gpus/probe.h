/* For the small programs with which a build system asks for the GPUs. CUWHEEL_GPU_LIST is as in "80_90". */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cuda_runtime_api.h>

#define CUWHEEL_QUOTE(words) #words
#define CUWHEEL_TEXT(macro) CUWHEEL_QUOTE(macro)

/* Its compute capability, as in 90; or 0. */
static inline int cuwheel_gpu(int device)
{
	const char *at = CUWHEEL_TEXT(CUWHEEL_GPU_LIST);

	for (; device > 0 && (at = strchr(at, '_')); device--)
		at++;
	return at && device == 0 ? atoi(at) : 0;
}

static inline cudaError_t cuwheel_count(int *count)
{
	for (*count = 0; cuwheel_gpu(*count); ++*count)
		continue;
	return cudaSuccess;
}

static inline cudaError_t cuwheel_current(int *device)
{
	*device = 0;
	return cudaSuccess;
}

static inline cudaError_t cuwheel_properties(struct cudaDeviceProp *properties, int device)
{
	memset(properties, 0, sizeof *properties);
	snprintf(properties->name, sizeof properties->name, "NVIDIA sm_%d", cuwheel_gpu(device));
	properties->major = cuwheel_gpu(device) / 10;
	properties->minor = cuwheel_gpu(device) % 10;
	return cuwheel_gpu(device) ? cudaSuccess : cudaErrorInvalidDevice;
}

static inline cudaError_t cuwheel_attribute(int *value, enum cudaDeviceAttr attribute, int device)
{
	if (attribute != cudaDevAttrComputeCapabilityMajor && attribute != cudaDevAttrComputeCapabilityMinor)
		return cudaErrorInvalidValue;
	*value = attribute == cudaDevAttrComputeCapabilityMajor ? cuwheel_gpu(device) / 10 : cuwheel_gpu(device) % 10;
	return cuwheel_gpu(device) ? cudaSuccess : cudaErrorInvalidDevice;
}

#undef cudaGetDeviceProperties
#define cudaGetDeviceCount cuwheel_count
#define cudaGetDevice cuwheel_current
#define cudaGetDeviceProperties cuwheel_properties
#define cudaDeviceGetAttribute cuwheel_attribute
