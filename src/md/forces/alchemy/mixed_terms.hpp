#pragma once

#include "md/forces/alchemy/soft_core.hpp"
#include "md/forces/bonded/restraints.hpp"
#include "md/model/energy_terms.hpp"

// The listed interactions that lambda changes. Bonded terms and restraints take their parameters from between the ends.
namespace wavemd::md {

/// dV/dlambda of harmonic(), if lambda changes k and the place of the minimum at these rates.
template <class Real>
WAVEMD_HOST_DEVICE Real harmonicSlope(Real deviation, Real k, Real byPlace, Real byK) {
    return deviation * (byK * deviation / 2 - k * byPlace);
}

/// The same for periodic().
template <class Real>
WAVEMD_HOST_DEVICE Real periodicSlope(Real argument, Real k, Real byPhase, Real byK) {
    return byK * (1 + gpu::cosine(argument)) + k * byPhase * gpu::sine(argument);
}

template <class Real>
WAVEMD_HOST_DEVICE Real restraintBondSlope(Real r, const std::array<Real, 6>& p, const std::array<Real, 6>& d) {
    if (r <= p[1]) return harmonicSlope(std::min(r - p[0], Real(0)), p[3], d[0], d[3]);
    const Real beyond = std::max(r - p[2], Real(0));
    const Real stretch = r - beyond - p[1];
    return harmonicSlope(stretch, p[3], d[1], d[3]) + beyond * (d[3] * stretch + p[3] * (d[2] - d[1]));
}

template <class Real>
WAVEMD_HOST_DEVICE Real dihedralSlope(InteractionKind kind, const Twist<Real>& twist, const std::array<Real, 6>& p,
                                      const std::array<Real, 6>& d) {
    using enum InteractionKind;
    if (kind == ryckaertBellemans || kind == fourierDihedral) return quintic(-twist.cosine, d).value;
    const Real phi = twist.angle();
    const Real deviation = principalAngle(phi - p[0]);
    if (kind == improperDihedral) return harmonicSlope(deviation, p[1], d[0], d[1]);
    if (kind != dihedralRestraint) return periodicSlope(p[2] * phi - p[0], p[1], d[0], d[1]);
    return harmonicSlope(std::max(std::abs(deviation) - p[1], Real(0)), p[2], d[1] + (deviation < 0 ? -d[0] : d[0]),
                         d[2]);
}

/// dV/dlambda of anyPlainTerm(), if lambda changes the parameters `p` at the rates `d`.
template <class Real>
WAVEMD_HOST_DEVICE Real plainSlope(InteractionKind kind, const Links<Real, 3>& links, const std::array<Real, 6>& p,
                                   const std::array<Real, 6>& d) {
    using enum InteractionKind;
    const Real r = norm(links[0]);
    switch (kind) {
        case bond:
        case harmonicPotential: return harmonicSlope(r - p[0], p[1], d[0], d[1]);
        case gromosBond: return harmonicSlope(r * r - p[0], p[1], d[0], d[1]) / 2;
        case morseBond: {
            const Real rise = -std::expm1(p[2] * (p[0] - r));
            return rise * (d[1] * rise + 2 * p[1] * (1 - rise) * (d[2] * (r - p[0]) - p[2] * d[0]));
        }
        case restraintBond: return restraintBondSlope(r, p, d);
        case gromosAngle: return harmonicSlope(bendOf(-links[0], links[1]).cosine - p[0], p[1], d[0], d[1]);
        case angle:
        case ureyBradley:
            return harmonicSlope(bendOf(-links[0], links[1]).angle() - p[0], p[1], d[0], d[1]) +
                   harmonicSlope(norm(links[0] + links[1]) - p[2], p[3], d[2], d[3]);
        case angleRestraint:
        case angleRestraintZ: {
            const Real theta = bendOf(links[0], kind == angleRestraintZ ? Vec3<Real>{0, 0, 1} : links[2]).angle();
            return periodicSlope(p[2] * (theta - p[0]) - Real(std::numbers::pi), p[1], p[2] * d[0], d[1]);
        }
        default: return dihedralSlope(kind, twistOf(links[0], links[1], links[2]), p, d);
    }
}

template <class Real>
struct MixedBonded {
    std::array<int, 4> atoms;
    std::array<Real, 6> start, change;  // of formulaParameters()
    InteractionKind kind;
    EnergyTerm term;
    bool restrains;

    WAVEMD_HOST_DEVICE std::array<Real, 6> parametersAt(const PerLambda<Real>& lambdas) const {
        const Real lambda = restrains ? lambdas[Lambda::restraint] : lambdas[Lambda::bonded];
        std::array<Real, 6> p = start;
        WAVEMD_UNROLL
        for (int k = 0; k < 6; ++k) p[k] += lambda * change[k];
        return p;
    }
};

template <class Real>
struct MixedRestraint {
    PositionRestraint<Real> start, change;

    WAVEMD_HOST_DEVICE PositionRestraint<Real> at(const PerLambda<Real>& lambdas) const {
        const Real lambda = lambdas[Lambda::restraint];
        return {start.fraction + change.fraction * lambda,
                start.offset + change.offset * lambda,
                start.k + change.k * lambda,
                0,
                start.atom,
                false};
    }

    WAVEMD_HOST_DEVICE Real slope(const PositionRestraint<Real>& now, const Vec3<Real>& x, const Box<Real>& box) const {
        const Vec3<Real> d = shortestImage(box, x - (now.fraction * box.vectors + now.offset));
        return dot(d, scaled(change.k, d) / 2 - scaled(now.k, change.fraction * box.vectors + change.offset));
    }
};

template <class Real>
struct ListedPair {
    Int2 atoms;
    Ends<PairEnd<Real>> ends;
};

template <class Real>
struct MixedLists {
    std::vector<MixedBonded<Real>> bonded;
    std::vector<MixedRestraint<Real>> restraints;
    std::vector<ListedPair<Real>> oneFours;
    std::vector<ListedPair<Real>> exclusions;  // at any distance, and each perturbed atom with itself at half strength

    /// Real is float or double.
    static MixedLists of(const System& system);
};

/// Of any two atoms.
Ends<PairEnd<double>> pairEndsOf(const System& system, double coulombScale, int i, int j);

}  // namespace wavemd::md
