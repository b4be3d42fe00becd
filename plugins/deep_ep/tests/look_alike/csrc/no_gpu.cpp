/* Takes the place of the CUDA runtime's calls, and notes what is asked of the GPU. */
#include <cuda_runtime_api.h>

#include <string>

int gpu_major;
std::string calls;

#define HIDE(name) asm(".hidden " #name)

HIDE(cudaGetDevice);
cudaError_t cudaGetDevice(int *device)
{
	*device = 0;
	return gpu_major ? cudaSuccess : cudaErrorNoDevice;
}

HIDE(cudaDeviceGetAttribute);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int)
{
	*value = attribute == cudaDevAttrComputeCapabilityMajor ? gpu_major : 0;
	return cudaSuccess;
}

HIDE(cudaFuncSetAttribute);
cudaError_t cudaFuncSetAttribute(const void *, cudaFuncAttribute, int bytes)
{
	calls += "allow " + std::to_string(bytes) + ", ";
	return cudaSuccess;
}

HIDE(cudaLaunchKernelExC);
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *, void **)
{
	calls += (config->numAttrs ? "cluster " : "plain ") + std::to_string(config->dynamicSmemBytes) + ", ";
	return cudaSuccess;
}
