__global__ void halve(float *x)
{
	x[threadIdx.x] *= 0.5f;
}
