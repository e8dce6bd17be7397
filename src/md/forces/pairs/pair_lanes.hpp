// Highway includes this once for each instruction set.
#if defined(WAVEMD_MD_PAIR_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMD_MD_PAIR_LANES
#undef WAVEMD_MD_PAIR_LANES
#else
#define WAVEMD_MD_PAIR_LANES
#endif

#include "gpu/host/lanes.hpp"
#include "md/forces/pairs/cpu_pairs.hpp"

// The pair formulas for a SIMD register of pairs at any distance.
HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

using namespace gpu::HWY_NAMESPACE;

template <int m, int n>
Lanes valueOf(const Rational<m, n>& fit, const Lanes& r2) {
    return fit.above(r2) / fit.below(r2) + fit.offset;
}

/// What a reaction field takes from the force over r of two unit charges, in the shape of an Ewald fit.
struct FieldPart {
    float twiceK;
};
inline Lanes valueOf(const FieldPart& field, const Lanes& /*r2*/) { return field.twiceK; }

/// Most pairs of a system in water: Coulomb forces alone, with no exclusion.
template <class Screening>
class CoulombForce {
public:
    /// What the product of the charges must be multiplied by.
    static constexpr float chargeFactor = 1.5F;

    CoulombForce(const Screening& screening, float cutOff2) : screening_(screening), cutOff2_(cutOff2) {
        if constexpr (std::is_same_v<Screening, FieldPart>) {
            screening_.twiceK /= chargeFactor;
        } else {
            for (float& coefficient : screening_.below.coefficients) coefficient *= chargeFactor;
            screening_.offset /= chargeFactor;
        }
    }

    Lanes overR(const Lanes& r2, const Lanes& qq) const {
        return (qq * (twoThirdsInverseCube(r2) - valueOf(screening_, r2))).where(r2 < cutOff2_);
    }

private:
    Screening screening_;
    float cutOff2_;
};

/// `included` is 0 for an excluded pair, and otherwise 1.
template <bool ewald>
PairTerm<Lanes> coulombTerm(Lanes r2, Lanes qq, const Lanes& included, const PairParameters& p) {
    const PairConstants<float>& c = p.constants;
    r2 = fmax(c.smallestR2, r2);
    qq = qq.where(r2 < c.coulombCutOff2);
    r2 = fmin(c.coulombCutOff2, r2);  // keeps the fit finite
    Lanes invR = inverseSqrt(r2) * included;
    Separation<Lanes> s{r2, invR, invR * invR};
    if constexpr (!ewald) return reactionField(s, qq, c);
    return ewaldLessMesh(s, qq, included, valueOf(p.fit.fine, r2), exp(r2 * (-c.ewaldBeta * c.ewaldBeta)), c);
}

/// The coefficients of an atom with a register of partners.
struct LjLanes {
    ScaledLj<Lanes> lj;
    Lanes meshC6;
};

template <LjForm form>
PairTerm<Lanes> ljTerm(Lanes r2, const LjLanes& coefficients, Lanes included, const PairParameters& p) {
    const PairConstants<float>& c = p.constants;
    r2 = fmax(c.smallestR2, r2);
    // Far pairs get 1 / r = 0, since their powers of it would be denormal, and slow.
    const LaneTest inside = r2 < c.vdwCutOff2;
    included = included.where(inside);
    PairTerm<Lanes> lj;
    if constexpr (form == LjForm::forceSwitch || form == LjForm::potentialSwitch) {
        const Lanes invR = inverseSqrt(r2) * included;
        constexpr Modifier modifier = form == LjForm::forceSwitch ? Modifier::forceSwitch : Modifier::potentialSwitch;
        lj = modifiedLj(modifier, Separation<Lanes>{r2, invR, invR * invR}, coefficients.lj, c);
    } else if constexpr (form == LjForm::mesh) {
        r2 = fmin(c.vdwCutOff2, r2);
        const Lanes invR2 = 1.F / r2;
        lj = shiftedLj(invR2 * included, coefficients.lj, c);
        return withLjMesh(PairTerm<Lanes>{lj.energy * included, lj.forceOverR},
                          ljMeshPart(r2, invR2, exp(r2 * (-c.ljBeta * c.ljBeta)), c.ljBeta),
                          coefficients.meshC6.where(inside), included, c);
    } else {
        lj = shiftedLj(included / r2, coefficients.lj, c);
    }
    return {lj.energy * included, lj.forceOverR};
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
