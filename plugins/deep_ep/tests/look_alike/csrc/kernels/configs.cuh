#pragma once

#include <cuda_runtime.h>

#define NUM_MAX_NVL_PEERS 8
#define CUDA_CHECK(call) (void)(call)

#ifndef DISABLE_NVSHMEM
void send_between_nodes();
void send_quickly();
#endif
void send_within_node();
