// Included before the dispatcher, so that it takes CPU tensors and believes in an H100.
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/nn/functional.h>
#include <torch/python.h>

#include "philox_unpack.cuh"

namespace at
{
template <class Generator, class... Arguments> Generator *no_generator(Arguments...)
{
	return nullptr;
}

namespace cuda
{
struct NoGuard {
	at::Device device;
};

struct no_stream {
	cudaStream_t stream()
	{
		return nullptr;
	}
};

namespace detail
{
using no_default_generator = int;
}
} // namespace cuda
} // namespace at

inline cudaError_t describe_h100(int *value, cudaDeviceAttr attribute, int)
{
	*value = attribute == cudaDevAttrComputeCapabilityMajor ? 9
		 : attribute == cudaDevAttrMultiProcessorCount	? 132
								: 0;
	return cudaSuccess;
}

#define is_cuda is_cpu
#define kCUDA kCPU
#define CUDAGuard NoGuard
#define getCurrentCUDAStream no_stream
#define get_generator_or_default no_generator
#define getDefaultCUDAGenerator no_default_generator
#define cudaGetDevice(device) (*(device) = 0, cudaSuccess)
#define cudaDeviceGetAttribute describe_h100
