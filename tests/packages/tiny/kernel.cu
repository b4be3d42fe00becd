__global__ void scale(float *x)
{
	x[threadIdx.x] *= 2.0f;
#if __CUDA_ARCH__ == 900
	x[0] += 1.0f;
#endif
}

#ifndef __CUDA_ARCH__
extern "C" int answer()
{
	return 41;
}
#endif
