__global__ void thrice(float *x)
{
	x[threadIdx.x] *= 3.0f;
}
