// Highway includes this once for each instruction set.
#if defined(WAVEMD_MD_PAIR_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMD_MD_PAIR_LANES
#undef WAVEMD_MD_PAIR_LANES
#else
#define WAVEMD_MD_PAIR_LANES
#endif

#include "gpu/host/lanes.hpp"
#include "md/forces/pairs/cpu_pairs.hpp"

// The pair formulas for a SIMD register of pairs at any distance. Forms are chosen at run time, since a branch that
// never changes costs a processor little.
HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

using namespace gpu::HWY_NAMESPACE;

/// A formula that has no SIMD form, for the lanes inside its cut-off.
HWY_NOINLINE inline PairTerm<Lanes> laneByLane(PairTerm<float> (*formula)(float, float), const Lanes& r2, float beta,
                                               float cutOff2) {
    std::array<float, laneCount> distances{};
    std::array<float, laneCount> energies{};
    std::array<float, laneCount> forces{};
    r2.storeAt(distances.data());
    for (int lane = 0; lane < laneCount; ++lane) {
        if (!(distances[lane] < cutOff2)) continue;
        const PairTerm<float> term = formula(distances[lane], beta);
        energies[lane] = term.energy;
        forces[lane] = term.forceOverR;
    }
    return {Lanes::at(energies.data()), Lanes::at(forces.data())};
}

inline Lanes atLeastSmallestDistance2(const Lanes& r2) { return max(static_cast<float>(smallestPairDistance2), r2); }

template <int m, int n>
Lanes valueOf(const Rational<m, n>& fit, const Lanes& r2) {
    return fit.above(r2) / fit.below(r2);
}

/// Most pairs of a system in water: Ewald forces alone, with no exclusion.
template <int m, int n>
class EwaldForce {
public:
    /// What the product of the charges must be multiplied by.
    static constexpr float chargeFactor = 1.5F;

    EwaldForce(const Rational<m, n>& fit, float cutOff2) : fit_(fit), cutOff2_(cutOff2) {
        for (float& coefficient : fit_.denominator) coefficient *= chargeFactor;
    }

    Lanes overR(const Lanes& r2, const Lanes& qq) const {
        return (qq * (twoThirdsInverseCube(r2) - valueOf(fit_, r2))).where(r2 < cutOff2_);
    }

private:
    Rational<m, n> fit_;
    float cutOff2_;
};

/// `included` is 0 for an excluded pair, and otherwise 1.
template <bool withTotals>
PairTerm<Lanes> coulombTerm(Lanes r2, Lanes qq, const Lanes& included, const PairParameters& p) {
    r2 = atLeastSmallestDistance2(r2);
    qq = qq.where(r2 < p.constants.coulombCutOff2);
    r2 = fmin(p.constants.coulombCutOff2, r2);  // keeps the fits finite
    const Lanes invR = inverseSqrt(r2) * included;
    const Separation<Lanes> s{r2, invR, invR * invR};
    if (!p.ewald) return reactionField(s, qq, p.constants);
    const PairTerm<Lanes> mesh =
        withTotals && !hasEwaldFit(p)
            ? laneByLane(&ewaldMeshPart<float>, r2, p.constants.ewaldBeta, p.constants.coulombCutOff2)
            : PairTerm<Lanes>{valueOf(p.fit.energy, r2),
                              withTotals ? valueOf(p.fit.finerForceOverR, r2) : valueOf(p.fit.forceOverR, r2)};
    return {qq * (invR - mesh.energy - included * p.constants.ewaldShift), qq * (invR * s.invR2 - mesh.forceOverR)};
}

/// The coefficients of an atom with a register of partners.
struct LjLanes {
    ScaledLj<Lanes> lj;
    Lanes meshC6;
};

template <bool withTotals>
PairTerm<Lanes> ljTerm(Lanes r2, const LjLanes& coefficients, Lanes included, const PairParameters& p) {
    r2 = atLeastSmallestDistance2(r2);
    // Far pairs get 1 / r = 0, since their powers of it would be denormal, and slow.
    included = included.where(r2 < p.constants.vdwCutOff2);
    PairTerm<Lanes> lj;
    if (p.ljModifier == Modifier::forceSwitch || p.ljModifier == Modifier::potentialSwitch) {
        const Lanes invR = inverseSqrt(r2) * included;
        lj = modifiedLj(p.ljModifier, Separation<Lanes>{r2, invR, invR * invR}, coefficients.lj, p.constants);
    } else {
        lj = shiftedLj(included / r2, coefficients.lj, p.constants);
    }
    if (!withTotals || p.meshC6Table.empty()) return {lj.energy * included, lj.forceOverR};
    const PairTerm<Lanes> mesh = laneByLane(&ljMeshPart<float>, r2, p.constants.ljBeta, p.constants.vdwCutOff2);
    const Lanes& c6 = coefficients.meshC6;
    return {lj.energy * included + c6 * (mesh.energy - included * p.constants.ljMeshShift),
            lj.forceOverR + c6 * mesh.forceOverR};
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
