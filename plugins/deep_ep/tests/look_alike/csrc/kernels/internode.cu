#include "launch.cuh"

/* From NVSHMEM's device library, whose headers take long to compile. */
extern __constant__ char nvshmemi_device_state_d[];

__global__ void between_nodes()
{
	if (*nvshmemi_device_state_d)
		use_hopper();
}

void send_between_nodes()
{
	launch(between_nodes);
}
