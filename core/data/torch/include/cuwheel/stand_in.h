/*
 * The headers in this folder stand in for the few of torch's that kernel files include. A kernel's object then holds
 * nothing of any one torch, and serves them all. bridge.cpp checks that the cell's torch agrees with them.
 *
 * Whatever they offer gives the same machine code as torch's own. All else must fail to compile, and never come to
 * mean something different: the launcher then uses the real headers.
 */
#pragma once

/* Kernel files count on torch to bring these in. */
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <cuda_runtime.h>

/* Host code must leave no function behind that the linker could take for torch's of the same name. */
#ifdef __CUDA_ARCH__
#define CUWHEEL_INLINE inline __host__ __device__
#else
#define CUWHEEL_INLINE inline __host__ __device__ __attribute__((always_inline))
#endif

namespace c10
{
}

namespace at
{
using namespace c10;
}

/* torch rounds the first three to the narrow type. Unless refused, they would pass as arithmetic on floats. */
#define CUWHEEL_NARROW_OPERATOR(Narrow, op)                                              \
	void operator op(Narrow, Narrow) = delete;                                       \
	template <class Whole, std::enable_if_t<std::is_integral_v<Whole>, int> = 0>     \
	void operator op(Narrow, Whole) = delete;                                        \
	template <class Whole, std::enable_if_t<std::is_integral_v<Whole>, int> = 0>     \
	void operator op(Whole, Narrow) = delete;                                        \
	template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0> \
	CUWHEEL_INLINE Real operator op(Narrow left, Real right)                         \
	{                                                                                \
		return static_cast<Real>(static_cast<float>(left)) op right;             \
	}                                                                                \
	template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0> \
	CUWHEEL_INLINE Real operator op(Real left, Narrow right)                         \
	{                                                                                \
		return left op static_cast<Real>(static_cast<float>(right));             \
	}

/* The limits of a type that the library does not know would all be zero. */
#define CUWHEEL_NARROW_ARITHMETIC(Narrow)  \
	namespace c10                      \
	{                                  \
	void operator-(Narrow) = delete;   \
	CUWHEEL_NARROW_OPERATOR(Narrow, +) \
	CUWHEEL_NARROW_OPERATOR(Narrow, -) \
	CUWHEEL_NARROW_OPERATOR(Narrow, *) \
	CUWHEEL_NARROW_OPERATOR(Narrow, /) \
	}                                  \
	template <> class std::numeric_limits<c10::Narrow>;
