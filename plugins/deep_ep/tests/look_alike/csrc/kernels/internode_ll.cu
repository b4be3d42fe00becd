#include "launch.cuh"

template <int> __global__ void low_latency()
{
	use_hopper();
}

void send_quickly()
{
	launch(low_latency<1>);
}
