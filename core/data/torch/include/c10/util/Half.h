#pragma once

#include <cuda_fp16.h>

#include <cuwheel/stand_in.h>

namespace c10
{
struct alignas(2) Half {
	unsigned short x;

	Half() = default;
	CUWHEEL_INLINE Half(float number) : x(__half_as_short(__float2half(number)))
	{
	}
	CUWHEEL_INLINE Half(const __half &same) : x(reinterpret_cast<const unsigned short &>(same))
	{
	}
	CUWHEEL_INLINE operator __half() const
	{
		return reinterpret_cast<const __half &>(x);
	}
	CUWHEEL_INLINE operator float() const
	{
		return __half2float(reinterpret_cast<const __half &>(x));
	}
};
} // namespace c10

CUWHEEL_NARROW_ARITHMETIC(Half)
