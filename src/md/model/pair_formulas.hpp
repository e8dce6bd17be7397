#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <numbers>

#include "base/qualifiers.hpp"
#include "md/model/settings.hpp"
#include "md/model/topology.hpp"
#include "md/model/units.hpp"

// The interaction of two atoms inside the cut-off. Callers test the cut-offs and exclusions.
namespace wavemd::md {

/// V(r) and -V'(r) / r. The force on atom i is forceOverR (x_i - x_j).
template <class Real>
struct PairTerm {
    Real energy, forceOverR;
};

/// r^2, 1 / r and 1 / r^2
template <class Real>
struct Separation {
    Real r2, invR, invR2;
};

/// GROMACS's least r^2 of a pair, in nm^2: r^-12 stays within the range of a float, though the force may not.
inline constexpr double smallestPairDistance2 = 3.82e-7;

/// 6 c6 and 12 c12, which saves two products for each pair.
template <class Real>
struct ScaledLj {
    Real six, twelve;
    static ScaledLj from(const LennardJones& lj) { return {Real(6 * lj.c6), Real(12 * lj.c12)}; }
};

/// What a modifier does to r^-p, with s = max(r - switchRadius, 0):
///   F / p = r^-(p+1) + c2 s^2 + c3 s^3,   V / p = r^-p / p - c2 s^3 / 3 - c3 s^4 / 4 + shift
template <class Real>
struct PowerModifier {
    Real c2, c3, shift;
};

template <class Real>
struct PairConstants {
    Real coulombScale;  // 1 / (4 pi eps0 eps_r), kJ nm/mol/e^2
    Real coulombCutOff2, vdwCutOff2;
    Real smallestR2;                // smallestPairDistance2, or less in proportion if the cut-offs are not atomistic
    Real fieldK, fieldShift;        // k_rf and c_rf, of a plain cut-off too
    Real ewaldBeta, ewaldShift;     // 1/nm; erfc(beta rc) / rc or 0
    Real ewaldPeak, ewaldExponent;  // 2 beta exp(-beta^2 r^2) / sqrt(pi) = peak 2^(exponent r^2)
    Real switchRadius, inverseSwitchWidth;
    PowerModifier<Real> dispersion, repulsion;
    Real ljBeta, ljMeshShift;  // LJ-PME: 1/nm; ljMeshPart() at the cut-off, or 0
};

/// Packs and SIMD registers have their own.
template <std::floating_point Real>
WAVEMD_HOST_DEVICE Real whereBelow(Real x, Real limit, Real below, Real otherwise) {
    return x < limit ? below : otherwise;
}

// Coulomb, with qq = coulombScale q_i q_j. `invR` and `invR2` are 0 for an excluded pair, which keeps the field's part.

/// V = qq (1 / r + k_rf r^2 - c_rf)
template <class Real, class Constants>
WAVEMD_HOST_DEVICE PairTerm<Real> reactionField(const Separation<Real>& s, Real qq, const Constants& c) {
    return {qq * (s.invR + c.fieldK * s.r2 - c.fieldShift), qq * (s.invR * s.invR2 - 2 * c.fieldK)};
}

/// erf(beta r) / r: what the mesh adds for two unit charges. It holds down to r = 0.
template <class Real>
WAVEMD_HOST_DEVICE PairTerm<Real> ewaldMeshPart(Real r2, Real beta) {
    const Real y = beta * beta * r2;
    const Real gaussian = Real(2 * std::numbers::inv_sqrtpi) * beta * std::exp(-y);
    if (y > Real(sizeof(Real) == sizeof(float) ? 0.5 : 0.02)) {
        const Real r = std::sqrt(r2);
        const Real energy = std::erf(beta * r) / r;
        return {energy, (energy - gaussian) / r2};
    }
    // erf(beta r) / r = gaussian (1 + 2y/3 (1 + 2y/5 (1 + ...))), which does not cancel
    Real tail = 1;
    WAVEMD_UNROLL
    for (int k = 17; k > 3; k -= 2) tail = 1 + tail * y * (Real(2) / Real(k));
    tail *= Real(2) / 3;
    return {gaussian * (1 + y * tail), gaussian * beta * beta * tail};
}

/// V = qq (erfc(beta r) / r - shift), for a pair that is not excluded.
template <class Real, class Constants>
WAVEMD_HOST_DEVICE PairTerm<Real> ewaldRealSpace(const Separation<Real>& s, Real qq, const Constants& c) {
    const Real x = c.ewaldBeta * s.r2 * s.invR;
    const Real screened = std::erfc(x) * s.invR;
    const Real gaussian = Real(2 * std::numbers::inv_sqrtpi) * c.ewaldBeta * std::exp(-x * x);
    return {qq * (screened - c.ewaldShift), qq * (screened + gaussian) * s.invR2};
}

/// The same from the force of ewaldMeshPart(), whose energy is r^2 times that plus a Gaussian. `decay` is
/// exp(-beta^2 r^2), and `included` is 0 for an excluded pair and otherwise 1.
template <class Real>
WAVEMD_HOST_DEVICE PairTerm<Real> ewaldLessMesh(const Separation<Real>& s, const Real& qq, const Real& included,
                                                const Real& meshForceOverR, const Real& decay,
                                                const PairConstants<float>& c) {
    return {qq * (s.invR - s.r2 * meshForceOverR - decay * c.ewaldPeak - included * c.ewaldShift),
            qq * (s.invR * s.invR2 - meshForceOverR)};
}

// Lennard-Jones, for a pair that is not excluded.

/// V = c12 / r^12 - c6 / r^6
template <class Real>
WAVEMD_HOST_DEVICE PairTerm<Real> plainLj(Real invR2, const ScaledLj<Real>& lj) {
    const Real invR6 = invR2 * invR2 * invR2;
    // r^-12 is never formed: it can overflow, and must give 0 where c12 is 0.
    return {(lj.twelve * invR6 * Real(1. / 12) - lj.six * Real(1. / 6)) * invR6,
            (lj.twelve * invR6 - lj.six) * invR6 * invR2};
}

/// With the modifier's constant shift.
template <class Real, class Constants>
WAVEMD_HOST_DEVICE PairTerm<Real> shiftedLj(Real invR2, const ScaledLj<Real>& lj, const Constants& c) {
    const PairTerm<Real> plain = plainLj(invR2, lj);
    return {plain.energy + (lj.twelve * c.repulsion.shift - lj.six * c.dispersion.shift), plain.forceOverR};
}

template <class Real, class Constants>
WAVEMD_HOST_DEVICE Real pastSwitchRadius(const Separation<Real>& s, const Constants& c) {
    using std::fmax;  // one instruction on a GPU, where std::max is two
    return fmax(s.r2 * s.invR - c.switchRadius, Real(0));
}

/// The coefficients of PowerModifier for both powers together.
template <class Real>
struct ForceSwitch {
    Real c2, c3;
};

template <class Real, class Constants>
WAVEMD_HOST_DEVICE ForceSwitch<Real> forceSwitchOf(const ScaledLj<Real>& lj, const Constants& c) {
    return {lj.twelve * c.repulsion.c2 - lj.six * c.dispersion.c2,
            lj.twelve * c.repulsion.c3 - lj.six * c.dispersion.c3};
}

template <class Real, class Constants>
WAVEMD_HOST_DEVICE PairTerm<Real> forceSwitchedLj(const Separation<Real>& s, const ScaledLj<Real>& lj,
                                                  const ForceSwitch<Real>& cubic, const Constants& c) {
    const PairTerm<Real> plain = shiftedLj(s.invR2, lj, c);
    const Real t = pastSwitchRadius(s, c);
    return {plain.energy - (cubic.c2 * Real(1. / 3) + cubic.c3 * t * Real(0.25)) * t * t * t,
            plain.forceOverR + (cubic.c2 + cubic.c3 * t) * (t * t * s.invR)};
}

/// V times 1 - 10 t^3 + 15 t^4 - 6 t^5, where t runs from 0 at the switch radius to 1 at the cut-off.
template <class Real, class Constants>
WAVEMD_HOST_DEVICE PairTerm<Real> potentialSwitchedLj(const Separation<Real>& s, const ScaledLj<Real>& lj,
                                                      const Constants& c) {
    const Real invR6 = s.invR2 * s.invR2 * s.invR2;
    const Real steepness = lj.twelve * invR6 - lj.six;  // r^7 F, without the switch
    const Real depth = steepness - lj.six;              // 12 r^6 V
    const Real t = pastSwitchRadius(s, c) * c.inverseSwitchWidth;
    const Real t2 = t * t;
    const Real factor = Real(1) + t2 * t * (t * (Real(15) - Real(6) * t) - Real(10));
    const Real bump = t - t2;
    const Real fall = bump * bump * (c.inverseSwitchWidth * 30 / 12);
    return {depth * invR6 * factor * Real(1. / 12), (steepness * factor * s.invR + depth * fall) * invR6 * s.invR};
}

template <class Real, class Constants>
WAVEMD_HOST_DEVICE PairTerm<Real> modifiedLj(Modifier modifier, const Separation<Real>& s, const ScaledLj<Real>& lj,
                                             const Constants& c) {
    if (modifier == Modifier::forceSwitch) return forceSwitchedLj(s, lj, forceSwitchOf(lj, c), c);
    if (modifier == Modifier::potentialSwitch) return potentialSwitchedLj(s, lj, c);
    return shiftedLj(s.invR2, lj, c);
}

/// (1 - exp(-y) (1 + y + y^2 / 2)) / r^6 with y = (beta r)^2: the LJ-PME mesh adds -c6 times this. It holds down to
/// r = 0. Every pair inside the cut-off adds meshC6() times it, and one that is not excluded less ljMeshShift.
/// `decay` is exp(-y).
template <class Real, class Scalar>
WAVEMD_HOST_DEVICE PairTerm<Real> ljMeshPart(const Real& r2, const Real& invR2, const Real& decay, Scalar beta) {
    const Scalar beta2 = beta * beta;
    const Real y = r2 * beta2;
    const Real gaussian = decay * (beta2 * beta2 * beta2);
    const Real sixTimesShare = Real(6) - decay * (Real(6) + y * (Real(6) + y * Real(3)));
    const Real far = (sixTimesShare * (invR2 * invR2 * invR2) - gaussian) * invR2;
    // That force cancels at small y, where it is gaussian beta^2 / 4 (1 + y/5 (1 + y/6 (1 + ...))).
    constexpr int lastTerm = sizeof(Scalar) == sizeof(float) ? 9 : 17;
    Real tail = 1;
    Scalar divisor = 1;
    WAVEMD_UNROLL
    for (int k = lastTerm; k > 4; --k) {
        divisor *= static_cast<Scalar>(k);
        tail = tail * y + divisor;
    }
    const Real forceOverR = whereBelow(y, Scalar(0.95), gaussian * tail * (beta2 * (Scalar(0.25) / divisor)), far);
    return {(r2 * forceOverR + gaussian) * Real(1. / 6), forceOverR};
}

template <class Real>
WAVEMD_HOST_DEVICE PairTerm<Real> ljMeshPart(Real r2, Real beta) {
    return ljMeshPart(r2, r2 > 0 ? 1 / r2 : 0, std::exp(-beta * beta * r2), beta);
}

/// `included` is 0 for an excluded pair, and otherwise 1.
template <class Real, class Constants>
WAVEMD_HOST_DEVICE PairTerm<Real> withLjMesh(const PairTerm<Real>& lj, const PairTerm<Real>& mesh, const Real& onMesh,
                                             const Real& included, const Constants& c) {
    return {lj.energy + onMesh * (mesh.energy - included * c.ljMeshShift), lj.forceOverR + onMesh * mesh.forceOverR};
}

// Any form in double precision, for one pair. `excluded` goes with a Separation that has no 1 / r.

template <class Real>
PairTerm<Real> anyCoulomb(bool ewald, const Separation<Real>& s, Real qq, bool excluded, const PairConstants<Real>& c) {
    if (!ewald) return reactionField(s, qq, c);
    if (!excluded) return ewaldRealSpace(s, qq, c);
    const PairTerm<Real> mesh = ewaldMeshPart(s.r2, c.ewaldBeta);
    return {-qq * mesh.energy, -qq * mesh.forceOverR};
}

/// `onMesh` is meshC6(), or 0 without LJ-PME.
template <class Real>
PairTerm<Real> anyLj(Modifier modifier, const Separation<Real>& s, const ScaledLj<Real>& lj, Real onMesh, bool excluded,
                     const PairConstants<Real>& c) {
    const PairTerm<Real> term = excluded ? PairTerm<Real>{} : modifiedLj(modifier, s, lj, c);
    return onMesh == 0 ? term : withLjMesh(term, ljMeshPart(s.r2, c.ljBeta), onMesh, Real(excluded ? 0 : 1), c);
}

// The constants, on the host.

/// The c6 that the LJ-PME mesh gives to two atoms, from each one's parameters with itself.
double meshC6(const LennardJones& i, const LennardJones& j, MeshCombinationRule rule);

/// Real is float or double.
template <class Real>
PairConstants<Real> makePairConstants(const Settings& settings);

/// Each atom adds this times q^2 to "Coulomb (SR)": half of an excluded pair at r = 0.
double coulombSelfEnergy(const Settings& settings);
/// Each atom adds this times its own c6 to "LJ (SR)"; 0 without LJ-PME.
double ljSelfEnergy(const Settings& settings);

/// The mesh covers a box that is this many times as high; it is above 1 with pbc = xy and two walls.
double meshHeightFactor(const Settings& settings);

}  // namespace wavemd::md
