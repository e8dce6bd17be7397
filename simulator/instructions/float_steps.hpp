#pragma once

// The steps from which compilers build division and the reduction of large angles.

#include <cmath>
#include <limits>

#include "instructions/vector_opcode.hpp"

namespace simulator {

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, Word, Wide>;

template <class Real>
inline constexpr int fractionBits = std::numeric_limits<Real>::digits - 1;
template <class Real>
inline constexpr int exponentBias = std::numeric_limits<Real>::max_exponent - 1;

template <class Real>
int biasedExponent(Real value) {
    return static_cast<int>(std::bit_cast<BitsOf<Real>>(value) << 1 >> (fractionBits<Real> + 1));
}

/// The power of two by which a division moves its operands away from the ends of their range.
template <class Real>
inline constexpr Real divisionScale = sizeof(Real) == 4 ? 0x1p64 : 0x1p128;

/// v_div_scale: `value` is the numerator or the denominator. The bit says that the quotient must be scaled back.
template <class Real>
WithBit<Real> scaleForDivision(Real value, Real denominator, Real numerator) {
    constexpr Real scale = divisionScale<Real>;
    constexpr int largeQuotient = sizeof(Real) == 4 ? 96 : 768;
    constexpr int smallNumerator = sizeof(Real) == 4 ? 23 : 53;
    const int exponent = biasedExponent(numerator) - biasedExponent(denominator);
    const bool reciprocalIsDenormal = std::abs(denominator) > 1 / std::numeric_limits<Real>::min();
    const bool quotientIsDenormal = exponent <= 1 - exponentBias<Real> && std::abs(numerator * scale / denominator) <
                                                                              std::numeric_limits<Real>::min() * scale;
    if (numerator == 0 || denominator == 0) return {std::numeric_limits<Real>::quiet_NaN(), false};
    if (exponent >= largeQuotient) return {value == denominator ? value * scale : value, true};
    if (biasedExponent(denominator) == 0) return {value * scale, false};
    if (reciprocalIsDenormal && quotientIsDenormal) return {value == denominator ? value / scale : value, true};
    if (reciprocalIsDenormal) return {value / scale, false};
    if (quotientIsDenormal) return {value == numerator ? value * scale : value, true};
    return {biasedExponent(numerator) <= smallNumerator ? value * scale : value, false};
}

/// v_div_fmas: the last correction of a quotient, which undoes the scaling.
template <class Real>
Real finishDivision(Real a, Real b, Real quotient, bool isScaled) {
    if (!isScaled) return std::fma(a, b, quotient);
    const Real scale = biasedExponent(quotient) > exponentBias<Real> ? divisionScale<Real> : 1 / divisionScale<Real>;
    return static_cast<Real>((static_cast<__float128>(a) * b + quotient) * scale);  // a denormal is rounded only once
}

/// v_div_fixup: the sign, and the cases in which the steps before mean nothing.
template <class Real>
Real fixDivision(Real quotient, Real denominator, Real numerator) {
    const auto isSpecial = [](Real x) { return x == 0 || !std::isfinite(x); };
    const int exponent = biasedExponent(numerator) - biasedExponent(denominator);
    if (isSpecial(numerator) || isSpecial(denominator)) return numerator / denominator;
    Real magnitude = std::isfinite(quotient) ? std::abs(quotient) : std::numeric_limits<Real>::infinity();
    if (exponent < -exponentBias<Real> - fractionBits<Real>) magnitude = 0;
    return std::signbit(numerator) != std::signbit(denominator) ? -magnitude : magnitude;
}

/// v_trig_preop_f64: 53 of the bits of 2 / pi that matter for this angle, at their place value.
double segmentOfTwoOverPi(double angle, Word segment);

}  // namespace simulator
