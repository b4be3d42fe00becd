__global__ void generic(float *x)
{
	*x = 1;
}
