#pragma once

#include <array>
#include <optional>

#include "base/qualifiers.hpp"

namespace wavemd::md {

/// A ratio of polynomials in s = r^2. The numerator's leading coefficient is 1 and is not stored.
/// Coefficients stand highest power first.
template <int numeratorDegree, int denominatorDegree>
struct Rational {
    std::array<float, numeratorDegree> numerator;
    std::array<float, denominatorDegree + 1> denominator;

    template <class Real>
    WAVEMD_HOST_DEVICE Real above(Real s) const {
        Real value = s + numerator[0];
        WAVEMD_UNROLL
        for (int k = 1; k < numeratorDegree; ++k) value = value * s + numerator[k];
        return value;
    }

    template <class Real>
    WAVEMD_HOST_DEVICE Real below(Real s) const {
        Real value = denominator[0];
        WAVEMD_UNROLL
        for (int k = 1; k <= denominatorDegree; ++k) value = value * s + denominator[k];
        return value;
    }
};

/// ewaldMeshPart() inside the cut-off, without erf() or exp(). For the same accuracy, a polynomial takes two more
/// instructions.
struct EwaldFit {
    Rational<2, 5> forceOverR;
    Rational<4, 5> energy;
    /// For steps with a virial. The short fit's error has one sign over whole shells of neighbours, and would shift the
    /// pressure of water by up to 0.3 bar.
    Rational<4, 5> finerForceOverR;
};

/// Gives nothing if the fit would err by more than a quarter of what the cut-off itself drops from the force or the
/// energy, as happens with ewald-rtol below about 5e-6.
std::optional<EwaldFit> fitEwald(double beta, double cutOff);

}  // namespace wavemd::md
