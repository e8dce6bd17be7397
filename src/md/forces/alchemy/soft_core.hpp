#pragma once

#include <limits>

#include "gpu/inverse_sqrt.hpp"
#include "md/model/pair_formulas.hpp"

// A pair with a perturbed atom: V = (1 - lambda) V_A + lambda V_B, where each end grows soft as it fades. An end's
// `absence` is 1 less its weight.
namespace wavemd::md {

/// A pair's coefficients in one state. `onMesh` is meshC6(), or 0 without LJ-PME.
template <class Real>
struct PairEnd {
    Real qq;
    ScaledLj<Real> lj;
    Real onMesh;
};

template <class Real>
struct SoftPotential {
    PairConstants<Real> c;
    Modifier modifier;
    bool gapsys, squared;
    Real coulombSoftness, ljSoftness;  // Beutler's alpha, or the scales of Gapsys's radii
    Real sigma6, leastSigma6;          // the first is for a pair that has no sigma
    Real leastR2, leastLjR2;           // atoms may coincide
    Real coulombReach;                 // the longest of Gapsys's radii
};

/// Real is float or double.
template <class Real>
SoftPotential<Real> softPotential(const Settings& settings);

/// Without cut-off, modifier or mesh.
template <class Real>
WAVEMD_HOST_DEVICE SoftPotential<Real> forOneFour(SoftPotential<Real> p) {
    constexpr Real endless = std::numeric_limits<Real>::max();
    p.c = {p.c.coulombScale, endless, endless};
    p.modifier = Modifier::none;
    return p;
}

/// One end's V, -V'(r) / r and -dV / d absence.
template <class Real>
struct EndTerm {
    Real energy, forceOverR, relief;

    WAVEMD_HOST_DEVICE EndTerm operator+(const EndTerm& b) const {
        return {energy + b.energy, forceOverR + b.forceOverR, relief + b.relief};
    }
};

template <class Real>
WAVEMD_HOST_DEVICE Real sigma6Of(const ScaledLj<Real>& lj, const SoftPotential<Real>& p) {
    return lj.six > 0 && lj.twelve > 0 ? std::fmax(lj.twelve / (2 * lj.six), p.leastSigma6) : p.sigma6;
}

/// `plain` at the distance s, where s^6 = r^6 + size absence^power: Beutler et al., Chem. Phys. Lett. 222, 529 (1994).
template <class Real, class Plain>
WAVEMD_HOST_DEVICE EndTerm<Real> beutlerTerm(Real r2, Real leastR2, Real size, Real absence, bool squared,
                                             const Plain& plain) {
    const Real offset = size * absence * (squared ? absence : 1);
    const Real s2 = std::max(offset > 0 ? std::cbrt(r2 * r2 * r2 + offset) : r2, leastR2);
    const Real invS = gpu::inverseSqrt(s2);
    const Real invS2 = invS * invS;
    const PairTerm<Real> term = plain(Separation<Real>{s2, invS, invS2});
    const Real growth = size * (squared ? absence * Real(1. / 3) : Real(1. / 6));
    return {term.energy, term.forceOverR * (r2 * invS2) * (r2 * invS2), term.forceOverR * growth * invS2 * invS2};
}

/// The parabola that continues c / r^n inside a radius, where it has the value `atRadius`. The radius grows with
/// absence^(1/6): Gapsys, Seeliger and de Groot, J. Chem. Theory Comput. 8, 2373 (2012).
template <int n, class Real>
WAVEMD_HOST_DEVICE EndTerm<Real> gapsysTerm(Real r, Real radius, Real atRadius, Real perAbsence) {
    const Real t = 1 - r / radius;
    return {atRadius * (1 + n * t * (1 + Real(n + 1) / 2 * t)), atRadius * n * (1 + (n + 1) * t) / (radius * r),
            atRadius * (Real(n * (n + 1) * (n + 2)) / 12) * t * t * perAbsence};
}

/// Without the mesh's share. Ewald terms test the true distance against the cut-off, and the others the softened one.
template <class Real>
WAVEMD_HOST_DEVICE EndTerm<Real> softCoulomb(Real r2, const PairEnd<Real>& end, Real softness, Real absence,
                                             const SoftPotential<Real>& p) {
    if (end.qq == 0) return {};
    const auto plain = [&](const Separation<Real>& s) {
        const Real qq = (p.c.ewaldBeta > 0 ? r2 : s.r2) < p.c.coulombCutOff2 ? end.qq : 0;
        const PairTerm<Real> term = reactionField(s, qq, p.c);
        return PairTerm<Real>{term.energy - qq * p.c.ewaldShift, term.forceOverR};
    };
    if (p.gapsys && absence > 0) {
        const Real wanted = softness * std::sqrt(std::cbrt(absence)) * (1 + std::abs(end.qq / p.c.coulombScale));
        const Real radius = std::min(wanted, p.coulombReach);
        if (r2 < radius * radius) {
            const PairTerm<Real> rest = plain({r2, 0, 0});
            return gapsysTerm<1>(std::sqrt(r2), radius, end.qq / radius, wanted > radius ? 0 : 1 / absence) +
                   EndTerm<Real>{rest.energy, rest.forceOverR, 0};
        }
    }
    return beutlerTerm(r2, p.leastR2, p.gapsys ? 0 : softness * sigma6Of(end.lj, p), absence, p.squared, plain);
}

template <class Real>
WAVEMD_HOST_DEVICE EndTerm<Real> softLj(Real r2, const ScaledLj<Real>& lj, Real softness, Real absence,
                                        const SoftPotential<Real>& p) {
    if (lj.six == 0 && lj.twelve == 0) return {};
    const Real sigma6 = sigma6Of(lj, p);
    if (p.gapsys && absence > 0) {
        const Real radius2 = softness * softness * std::cbrt(Real(26. / 7) * sigma6 * absence);
        if (r2 < std::min(radius2, p.c.vdwCutOff2)) {
            const Real r = std::sqrt(r2);
            const Real radius = std::sqrt(radius2);
            const Real inverse6 = 1 / (radius2 * radius2 * radius2);
            return gapsysTerm<12>(r, radius, lj.twelve * inverse6 * inverse6 / 12, 1 / absence) +
                   gapsysTerm<6>(r, radius, -lj.six * inverse6 / 6, 1 / absence) +
                   EndTerm<Real>{shiftedLj(Real(0), lj, p.c).energy, 0, 0};
        }
    }
    const auto plain = [&](const Separation<Real>& s) {
        return (p.c.ljBeta > 0 ? r2 : s.r2) < p.c.vdwCutOff2 ? modifiedLj(p.modifier, s, lj, p.c) : PairTerm<Real>{};
    };
    return beutlerTerm(r2, p.leastLjR2, p.gapsys ? 0 : softness * sigma6, absence, p.squared, plain);
}

template <class Real>
struct MixedPair {
    Real coulomb, lj, forceOverR;
    Real coulombSlope, ljSlope;  // dV/dlambda
};

/// A pair at one distance, for any lambdas.
template <class Real>
class SoftPair {
public:
    WAVEMD_HOST_DEVICE SoftPair(Real r2, const Ends<PairEnd<Real>>& ends, bool excluded, const SoftPotential<Real>& p)
        : p_(p), ends_(ends), r2_(std::max(r2, p.leastR2)), excluded_(excluded) {
        const PairConstants<Real>& c = p.c;
        const bool inside = r2_ < c.coulombCutOff2;
        if (c.ewaldBeta > 0 && (inside || excluded)) {
            const PairTerm<Real> mesh = ewaldMeshPart(r2_, c.ewaldBeta);
            perCharges_ = {-mesh.energy, -mesh.forceOverR};
        } else if (inside && excluded) {
            perCharges_ = reactionField(Separation<Real>{r2_, 0, 0}, Real(1), c);
        }
        if (c.ljBeta > 0 && (r2_ < c.vdwCutOff2 || excluded)) {
            perMeshC6_ = ljMeshPart(r2_, c.ljBeta);
            perMeshC6_.energy -= excluded ? 0 : c.ljMeshShift;
        }
    }

    WAVEMD_HOST_DEVICE MixedPair<Real> at(const PerLambda<Real>& lambdas) const {
        // Atoms that repel each other in both states never meet.
        const Real soft = ends_[0].lj.twelve > 0 && ends_[1].lj.twelve > 0 ? 0 : 1;
        MixedPair<Real> sum{};
        WAVEMD_UNROLL
        for (int k = 0; k < 2; ++k) {
            const PairEnd<Real>& end = ends_[k];
            const Real sign = k == 0 ? -1 : 1;
            const Real coulombWeight = k == 0 ? 1 - lambdas[Lambda::coulomb] : lambdas[Lambda::coulomb];
            const Real ljWeight = k == 0 ? 1 - lambdas[Lambda::vdw] : lambdas[Lambda::vdw];
            EndTerm<Real> coulomb{end.qq * perCharges_.energy, end.qq * perCharges_.forceOverR, 0};
            EndTerm<Real> lj{end.onMesh * perMeshC6_.energy, end.onMesh * perMeshC6_.forceOverR, 0};
            if (!excluded_) {
                coulomb = coulomb + softCoulomb(r2_, end, soft * p_.coulombSoftness, 1 - coulombWeight, p_);
                lj = lj + softLj(r2_, end.lj, soft * p_.ljSoftness, 1 - ljWeight, p_);
            }
            sum.coulomb += coulombWeight * coulomb.energy;
            sum.lj += ljWeight * lj.energy;
            sum.forceOverR += coulombWeight * coulomb.forceOverR + ljWeight * lj.forceOverR;
            sum.coulombSlope += sign * (coulomb.energy + coulombWeight * coulomb.relief);
            sum.ljSlope += sign * (lj.energy + ljWeight * lj.relief);
        }
        return sum;
    }

private:
    const SoftPotential<Real>& p_;
    Ends<PairEnd<Real>> ends_;
    Real r2_;
    bool excluded_;
    PairTerm<Real> perCharges_{}, perMeshC6_{};  // what is never softened
};

/// Where an atom lies in one that has faded, its energy at full strength is beyond any sum, and as good as infinite.
template <class Real>
WAVEMD_HOST_DEVICE Real saturated(Real energy) {
    constexpr Real most = 1e16F;
    return energy > most ? most : energy < -most ? -most : energy;
}

}  // namespace wavemd::md
