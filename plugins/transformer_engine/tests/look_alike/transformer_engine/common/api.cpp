#include <cudnn_version.h>

extern "C" int nvte_cudnn_major()
{
	return CUDNN_MAJOR;
}

extern "C" void internal()
{
}
