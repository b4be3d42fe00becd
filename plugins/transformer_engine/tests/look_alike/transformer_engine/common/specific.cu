#if __CUDA_ARCH__ >= 1000 && !defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
#error this file needs an `a` or `f` target
#endif

__global__ void specific(float *x)
{
	*x = 2;
}
