#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "base/vector.hpp"

// Smooth particle-mesh Ewald in reciprocal space: Essmann et al., J. Chem. Phys. 103, 8577 (1995).
// The energy is the sum over wave vectors m of influence(m^2) |density(m)|^2 / (2 V moduli(m)).
namespace wavemd::md {

/// The transform of a pair potential at a wave vector m, and its derivative by m^2.
template <class Real>
struct Influence {
    Real value, slope;
};

/// Of erf(beta r) / r, for m other than 0. `Real` may be a SIMD register.
template <class Real, class Scalar>
WAVEMD_HOST_DEVICE Influence<Real> coulombInfluenceBeyondZero(Real m2, Scalar beta) {
    using std::exp;
    constexpr Scalar pi = std::numbers::pi_v<Scalar>;
    const Scalar width = pi * pi / (beta * beta);
    const Real inverseM2 = Real(1) / m2;
    const Real value = exp(-width * m2) * inverseM2 * (1 / pi);
    return {value, -value * (width + inverseM2)};
}

/// The term m = 0 is left out.
template <class Real>
WAVEMD_HOST_DEVICE Influence<Real> coulombInfluence(Real m2, Real beta) {
    return m2 == 0 ? Influence<Real>{} : coulombInfluenceBeyondZero(m2, beta);
}

/// Of minus ljMeshPart().
template <class Real>
WAVEMD_HOST_DEVICE Influence<Real> dispersionInfluence(Real m2, Real beta) {
    constexpr Real pi = std::numbers::pi_v<Real>;
    const Real width = pi * pi / (beta * beta);
    const Real b2 = width * m2;
    const Real decay = std::exp(-b2);
    const Real tail = std::sqrt(pi * b2) * std::erfc(std::sqrt(b2));
    const Real scale = -pi * std::sqrt(pi) * beta * beta * beta / 3;
    return {scale * ((1 - 2 * b2) * decay + 2 * b2 * tail), scale * 3 * width * (tail - decay)};
}

/// The signed frequency of an index of a transform.
constexpr int frequencyOf(int index, int size) { return index < (size + 1) / 2 ? index : index - size; }

/// The squared modulus of a spline's transform at each index.
std::vector<double> splineModuli(int size, int order);

}  // namespace wavemd::md
