#pragma once

#include <cuwheel/philox.h>
#include <cuwheel/stand_in.h>

namespace at
{
struct PhiloxCudaState : cuwheel::PhiloxState {};
} // namespace at
