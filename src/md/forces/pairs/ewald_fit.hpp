#pragma once

#include <array>

#include "base/qualifiers.hpp"

namespace wavemd::md {

/// Its coefficients stand highest power first.
template <int degree>
struct Polynomial {
    std::array<float, degree + 1> coefficients;

    template <class Real>
    WAVEMD_HOST_DEVICE Real operator()(const Real& s) const {
        return startingFrom(coefficients[0], s);
    }

    /// For a caller that holds the first coefficient itself.
    template <class Real>
    WAVEMD_HOST_DEVICE Real startingFrom(float first, const Real& s) const {
        Real value = first;
        WAVEMD_UNROLL
        for (int k = 1; k <= degree; ++k) value = value * s + coefficients[k];
        return value;
    }
};

/// A ratio of polynomials in s = r^2, plus a constant, which costs a GPU no instruction.
template <int numeratorDegree, int denominatorDegree>
struct Rational {
    Polynomial<numeratorDegree> above;
    Polynomial<denominatorDegree> below;
    float offset;
};

/// The force over r of ewaldMeshPart() inside the cut-off, without erf(). For the same accuracy, a polynomial takes
/// three more instructions.
struct EwaldFit {
    Rational<2, 4> coarse;
    /// For a tight ewald-rtol, and for steps with a virial: the coarse fit's error has one sign over whole shells of
    /// neighbours, and would shift the pressure of water by up to 0.3 bar.
    Rational<5, 6> fine;
    /// Whether the coarse fit errs by at most a quarter of the force that the cut-off drops. That holds down to an
    /// ewald-rtol of about 4e-6.
    bool coarseSuffices;
};

/// The fine fit is good to the rounding of floats down to an ewald-rtol of 1e-12. Throws an Error where it would err
/// by more than the coarse one may, which is below about 1e-24.
EwaldFit fitEwald(double beta, double cutOff);

}  // namespace wavemd::md
