#pragma once

#include "gpu/kernel.hpp"
#include "gpu/pack.hpp"
#include "gpu/target.hpp"
#include "md/forces/pairs/pair_kernel.hpp"

// Each form of Coulomb and of LJ, put together from the formulas. The compiler drops the energies where nobody reads
// them.
namespace wavemd::md {

/// A row of PairParameters::ljTable.
template <class Real>
struct LjCoefficients {
    ScaledLj<Real> lj;
    Real third, fourth;
};

template <class Real>
struct PairInput {
    Real r2, qq;
    Real included;  // 0 for an excluded pair, otherwise 1
    LjCoefficients<Real> coefficients;
    Float2 fitStarts;  // from fitStartsOf()
};

template <class Real>
struct PairOutput {
    Real forceOverR, coulombEnergy, ljEnergy;
};

template <class Real>
WAVEMD_DEVICE Real exp2Of(const Real& x) {
    return gpu::mapElements(x, [](float value) { return gpu::fastExp2(value); });
}

template <class Real>
WAVEMD_DEVICE PairTerm<Real> insideCutOff(const PairTerm<Real>& term, const Real& r2, float cutOff2) {
    return {whereBelow(r2, cutOff2, term.energy, Real(0)), whereBelow(r2, cutOff2, term.forceOverR, Real(0))};
}

/// The first coefficients of the fit's polynomials. An NVIDIA instruction takes only one value that a wave shares, so
/// these two get a register in each lane; nvcc would fill it anew for each pair.
template <CoulombForm form>
WAVEMD_DEVICE Float2 fitStartsOf(const EwaldFit& fit, int ownLjType) {
    const auto of = [](const auto& ratio) { return Float2{ratio.above.coefficients[0], ratio.below.coefficients[0]}; };
    const Float2 starts = form == CoulombForm::coarseEwald ? of(fit.coarse) : of(fit.fine);
    return gpu::hasPredicates && ownLjType < 0 ? Float2{} : starts;  // no type is, but nvcc cannot know
}

template <class Fit, class Real>
WAVEMD_DEVICE PairTerm<Real> fittedEwald(const Fit& fit, const Separation<Real>& s, const PairInput<Real>& in,
                                         const PairConstants<float>& c) {
    const Real below = fit.below.startingFrom(in.fitStarts.y, s.r2);
    const Real mesh = fit.above.startingFrom(in.fitStarts.x, s.r2) *
                          gpu::mapElements(below, [](float x) { return gpu::fastDivide(1, x); }) +
                      fit.offset;
    return ewaldLessMesh(s, in.qq, in.included, mesh, exp2Of(s.r2 * c.ewaldExponent), c);
}

template <CoulombForm form, class Real>
WAVEMD_DEVICE PairTerm<Real> coulombOf(const Separation<Real>& s, const PairInput<Real>& in, const PairParameters& p) {
    if constexpr (form == CoulombForm::field) {
        return reactionField(s, in.qq, p.constants);
    } else if constexpr (form == CoulombForm::coarseEwald) {
        return fittedEwald(p.fit.coarse, s, in, p.constants);
    } else if constexpr (form == CoulombForm::fineEwald) {
        return fittedEwald(p.fit.fine, s, in, p.constants);
    } else {
        return p.ewald ? coulombOf<CoulombForm::fineEwald>(s, in, p) : coulombOf<CoulombForm::field>(s, in, p);
    }
}

/// `invR` is that of excluded pairs too, for which `s` has none.
template <LjForm form, class Real>
WAVEMD_DEVICE PairTerm<Real> ljOf(const Separation<Real>& s, const Real& invR, const PairInput<Real>& in,
                                  const PairParameters& p) {
    const PairConstants<float>& c = p.constants;
    const auto& [lj, third, fourth] = in.coefficients;
    const auto unlessExcluded = [&](const PairTerm<Real>& term) {
        return PairTerm<Real>{term.energy * in.included, term.forceOverR};
    };
    if constexpr (form == LjForm::shifted) {
        return unlessExcluded(shiftedLj(s.invR2, lj, c));
    } else if constexpr (form == LjForm::forceSwitch) {
        return unlessExcluded(forceSwitchedLj(s, lj, ForceSwitch<Real>{third, fourth}, c));
    } else if constexpr (form == LjForm::potentialSwitch) {
        return unlessExcluded(potentialSwitchedLj(s, lj, c));
    } else if constexpr (form == LjForm::mesh) {
        PairTerm<Real> plain = unlessExcluded(shiftedLj(s.invR2, lj, c));
        gpu::saveRegisters(plain.forceOverR);
        const Real decay = exp2Of(s.r2 * (c.ljBeta * c.ljBeta) * -std::numbers::log2e_v<float>);
        return withLjMesh(plain, ljMeshPart(s.r2, invR * invR, decay, c.ljBeta), third, in.included, c);
    } else {
        if (p.ljForm == LjForm::forceSwitch) return ljOf<LjForm::forceSwitch>(s, invR, in, p);
        if (p.ljForm == LjForm::potentialSwitch) return ljOf<LjForm::potentialSwitch>(s, invR, in, p);
        if (p.ljForm == LjForm::mesh) return ljOf<LjForm::mesh>(s, invR, in, p);
        return ljOf<LjForm::shifted>(s, invR, in, p);
    }
}

/// Calls add() with the interaction of a pack of pairs at any distance, unless it is known to be zero.
template <CoulombForm coulombForm, LjForm ljForm, CutOffs cutOffs, bool withLj, class Real, class Add>
WAVEMD_DEVICE void addInteraction(const PairInput<Real>& in, const PairParameters& p, const Add& add) {
    const float cutOff2 = p.constants.coulombCutOff2;
    const Real invR = gpu::mapElements(in.r2, [](float r2) { return gpu::inverseSqrt(r2); });
    const Real unlessExcluded = invR * in.included;
    const Separation<Real> s{in.r2, unlessExcluded, unlessExcluded * unlessExcluded};
    PairTerm<Real> coulomb = coulombOf<coulombForm>(s, in, p);
    if constexpr (cutOffs == CutOffs::any) coulomb = insideCutOff(coulomb, in.r2, cutOff2);
    PairOutput<Real> out{coulomb.forceOverR, coulomb.energy, 0};
    if constexpr (withLj) {
        gpu::saveRegisters(out.forceOverR);
        PairTerm<Real> lj = ljOf<ljForm>(s, invR, in, p);
        if constexpr (cutOffs != CutOffs::equal) lj = insideCutOff(lj, in.r2, p.constants.vdwCutOff2);
        out = {coulomb.forceOverR + lj.forceOverR, coulomb.energy, lj.energy};
    }
    if constexpr (cutOffs == CutOffs::any) {
        add(out);
    } else if constexpr (gpu::hasPredicates) {
        out.forceOverR = gpu::loadHere(out.forceOverR);  // or nvcc would branch around a short formula
        if (in.r2 < cutOff2) add(out);
    } else {
        const auto cut = [&](const Real& value) { return whereBelow(in.r2, cutOff2, value, Real(0)); };
        add(PairOutput<Real>{cut(out.forceOverR), cut(out.coulombEnergy), cut(out.ljEnergy)});
    }
}

}  // namespace wavemd::md
