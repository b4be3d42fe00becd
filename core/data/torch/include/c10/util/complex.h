/* Sums and products of complex floats. The order of the operations decides how they round, so it is torch's. */
#pragma once

#include <complex>

#include <c10/util/Half.h>

namespace c10
{
template <class Real> struct complex;

template <> struct alignas(8) complex<float> {
	using value_type = float;

	float real_ = 0, imag_ = 0;

	complex() = default;
	CUWHEEL_INLINE constexpr complex(const float &real, const float &imag = 0) : real_(real), imag_(imag)
	{
	}
	CUWHEEL_INLINE constexpr float real() const
	{
		return real_;
	}
	CUWHEEL_INLINE constexpr float imag() const
	{
		return imag_;
	}

	CUWHEEL_INLINE constexpr complex &operator+=(float other)
	{
		return real_ += other, *this;
	}
	CUWHEEL_INLINE constexpr complex &operator-=(float other)
	{
		return real_ -= other, *this;
	}
	CUWHEEL_INLINE constexpr complex &operator*=(float other)
	{
		return real_ *= other, imag_ *= other, *this;
	}
	CUWHEEL_INLINE constexpr complex &operator+=(const complex &other)
	{
		return real_ += other.real_, imag_ += other.imag_, *this;
	}
	CUWHEEL_INLINE constexpr complex &operator-=(const complex &other)
	{
		return real_ -= other.real_, imag_ -= other.imag_, *this;
	}
	CUWHEEL_INLINE constexpr complex &operator*=(const complex &other)
	{
		const float x = real_, y = imag_, u = other.real(), v = other.imag();

		real_ = x * u - y * v;
		imag_ = x * v + y * u;
		return *this;
	}
};

/* Templates, so that no operand is quietly made complex first. */
#define CUWHEEL_COMPLEX_OPERATOR(op, in_place)                                                                    \
	template <class Real>                                                                                     \
	CUWHEEL_INLINE constexpr complex<Real> operator op(const complex<Real> &left, const complex<Real> &right) \
	{                                                                                                         \
		complex<Real> own = left;                                                                         \
		return own in_place right;                                                                        \
	}                                                                                                         \
	template <class Real>                                                                                     \
	CUWHEEL_INLINE constexpr complex<Real> operator op(const complex<Real> &left, const Real &right)          \
	{                                                                                                         \
		complex<Real> own = left;                                                                         \
		return own in_place right;                                                                        \
	}
CUWHEEL_COMPLEX_OPERATOR(+, +=)
CUWHEEL_COMPLEX_OPERATOR(-, -=)
CUWHEEL_COMPLEX_OPERATOR(*, *=)

template <class Real> CUWHEEL_INLINE constexpr complex<Real> operator*(const Real &left, const complex<Real> &right)
{
	complex<Real> own = right;

	return own *= left;
}

template <class Real> CUWHEEL_INLINE constexpr complex<Real> operator*(int left, const complex<Real> &right)
{
	return Real(left) * right;
}

template <class Real> CUWHEEL_INLINE constexpr complex<Real> operator*(const complex<Real> &left, int right)
{
	return left * Real(right);
}

template <class Real> CUWHEEL_INLINE constexpr complex<Real> operator+(const Real &left, const complex<Real> &right)
{
	return complex<Real>(left + right.real_, right.imag_);
}

template <class Number> struct scalar_value_type {
	using type = Number;
};

template <class Real> struct scalar_value_type<complex<Real>> {
	using type = Real;
};

template <class Real> struct scalar_value_type<std::complex<Real>> {
	using type = Real;
};
} // namespace c10

namespace std
{
template <class Real> CUWHEEL_INLINE constexpr c10::complex<Real> conj(const c10::complex<Real> &number)
{
	return c10::complex<Real>(number.real_, -number.imag_);
}
} // namespace std
