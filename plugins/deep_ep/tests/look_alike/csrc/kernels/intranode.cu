#include "launch.cuh"

__global__ void within_node()
{
#ifndef DISABLE_SM90_FEATURES
	use_hopper();
#endif
}

void send_within_node()
{
	launch(within_node);
}
