#include <c10/macros/Macros.h>

__global__ void twice(float *x)
{
	x[threadIdx.x] *= 2.0f;
}

int kernel_threads()
{
	return C10_WARP_SIZE;
}
