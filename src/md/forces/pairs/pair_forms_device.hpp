#pragma once

#include "gpu/kernel.hpp"
#include "gpu/pack.hpp"
#include "md/forces/pairs/pair_kernel.hpp"

// Each PairForm, put together from the formulas. The compiler drops the energies where nobody reads them.
namespace wavemd::md {

template <class Real>
struct PairInput {
    Real r2, qq;
    Real included;  // 0 for an excluded pair, otherwise 1
    ScaledLj<Real> lj;
    ForceSwitch<Real> forceSwitch;  // only for PairForm::ewaldForceSwitch
    Real meshC6;                    // only for PairForm::general
};

template <class Real>
struct PairOutput {
    Real forceOverR, coulombEnergy, ljEnergy;
};

template <int m, int n, class Real>
WAVEMD_DEVICE Real evaluate(const Rational<m, n>& rational, Real s) {
    const Real below = rational.below(s);
    return rational.above(s) * gpu::makePack<Real>([&](int k) { return gpu::fastDivide(1, gpu::element(below, k)); });
}

template <class Real>
WAVEMD_DEVICE Real atLeastSmallestDistance2(Real r2) {
    using std::max;
    return max(r2, Real(static_cast<float>(smallestPairDistance2)));
}

/// The caller tests the cut-off.
template <PairForm form, bool withLj, bool withTotals, class Real>
WAVEMD_DEVICE PairOutput<Real> commonPair(const PairInput<Real>& in, const PairParameters& p) {
    const Real invR =
        gpu::makePack<Real>([&](int k) { return gpu::inverseSqrt(gpu::element(in.r2, k)); }) * in.included;
    const Separation<Real> s{in.r2, invR, invR * invR};
    PairTerm<Real> coulomb;
    if constexpr (form == PairForm::reactionField) {
        coulomb = reactionField(s, in.qq, p.constants);
    } else {
        const Real mesh = withTotals ? evaluate(p.fit.finerForceOverR, in.r2) : evaluate(p.fit.forceOverR, in.r2);
        coulomb = {in.qq * (invR - evaluate(p.fit.energy, in.r2) - in.included * p.constants.ewaldShift),
                   in.qq * (invR * s.invR2 - mesh)};
    }
    if constexpr (withLj) {
        const PairTerm<Real> lj = form == PairForm::ewaldForceSwitch
                                      ? forceSwitchedLj(s, in.lj, in.forceSwitch, p.constants)
                                      : shiftedLj(s.invR2, in.lj, p.constants);
        return {coulomb.forceOverR + lj.forceOverR, coulomb.energy, lj.energy * in.included};
    } else {
        return {coulomb.forceOverR, coulomb.energy, 0};
    }
}

/// It tests both cut-offs itself.
template <bool withLj>
WAVEMD_DEVICE PairOutput<float> generalPair(const PairInput<float>& in, const PairParameters& p) {
    const float r2 = atLeastSmallestDistance2(in.r2);
    const float invR = gpu::inverseSqrt(r2) * in.included;
    const Separation<float> s{r2, invR, invR * invR};
    const bool excluded = in.included == 0;
    const PairTerm<float> coulomb =
        r2 < p.constants.coulombCutOff2 ? anyCoulomb(p.ewald, s, in.qq, excluded, p.constants) : PairTerm<float>{};
    const PairTerm<float> lj = withLj && r2 < p.constants.vdwCutOff2
                                   ? anyLj(p.ljModifier, s, in.lj, in.meshC6, excluded, p.constants)
                                   : PairTerm<float>{};
    return {coulomb.forceOverR + lj.forceOverR, coulomb.energy, lj.energy};
}

/// Calls add() with the interaction of a pack of pairs at any distance, unless it is known to be zero.
template <PairForm form, bool withLj, bool withTotals, class Real, class Add>
WAVEMD_DEVICE void addInteraction(const PairInput<Real>& in, const PairParameters& p, const Add& add) {
    if constexpr (form == PairForm::general) {
        add(generalPair<withLj>(in, p));
    } else if constexpr (gpu::packWidth<Real> == 1) {
        const PairOutput<Real> out = commonPair<form, withLj, withTotals>(in, p);
        if (in.r2 < p.constants.coulombCutOff2) add(out);
    } else {
        const PairOutput<Real> out = commonPair<form, withLj, withTotals>(in, p);
        const auto cut = [&](Real value) {
            return gpu::makePack<Real>([&](int k) {
                return gpu::element(in.r2, k) < p.constants.coulombCutOff2 ? gpu::element(value, k) : 0.F;
            });
        };
        add(PairOutput<Real>{cut(out.forceOverR), cut(out.coulombEnergy), cut(out.ljEnergy)});
    }
}

}  // namespace wavemd::md
