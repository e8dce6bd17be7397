#include "md/model/pair_formulas.hpp"

namespace wavemd::md {
namespace {

/// The x at which a function that falls from 1 at x = 0 reaches `tolerance`.
template <class Function>
double whereItFallsTo(double tolerance, Function screening) {
    double low = 0;
    double high = 32;
    for (int halving = 0; halving < 64; ++halving) {
        const double middle = (low + high) / 2;
        (screening(middle) > tolerance ? low : high) = middle;
    }
    return low;
}

template <class Real>
PowerModifier<Real> powerModifier(double p, const VdwSettings& vdw) {
    const double atCutOff = std::pow(vdw.cutOff, -p) / p;
    if (vdw.modifier == Modifier::potentialShift) return {0, 0, Real(-atCutOff)};
    if (vdw.modifier != Modifier::forceSwitch) return {};
    // The force and its slope vanish at the cut-off.
    const double width = vdw.cutOff - vdw.switchRadius;
    const double force = std::pow(vdw.cutOff, -p - 1);
    const double fall = (p + 1) * force * width / vdw.cutOff;
    const double quadratic = -3 * force - fall;
    const double cubic = 2 * force + fall;
    return {Real(quadratic / (width * width)), Real(cubic / (width * width * width)),
            Real(width * (quadratic / 3 + cubic / 4) - atCutOff)};
}

template <class Real>
void setCoulombConstants(const Settings& settings, PairConstants<Real>& c) {
    const CoulombSettings& coulomb = settings.coulomb;
    const double cutOff = coulomb.cutOff;
    const bool shifted = coulomb.modifier == Modifier::potentialShift;
    c.coulombScale = Real(coulomb.permittivity == 0 ? 0 : coulombConstant / coulomb.permittivity);
    c.coulombCutOff2 = Real(cutOff * cutOff);
    if (coulomb.kind == CoulombKind::pme) {
        const double x = whereItFallsTo(settings.pme.tolerance, [](double t) { return std::erfc(t); });
        c.ewaldBeta = Real(x / cutOff);
        c.ewaldPeak = Real(2 * std::numbers::inv_sqrtpi * x / cutOff);
        c.ewaldExponent = Real(-std::numbers::log2e * x * x / (cutOff * cutOff));
        c.ewaldShift = Real(shifted ? std::erfc(x) / cutOff : 0);
    } else if (coulomb.kind == CoulombKind::reactionField) {
        const double outside = coulomb.reactionFieldPermittivity;
        const double k = outside == 0 ? 0.5 : (outside - coulomb.permittivity) / (2 * outside + coulomb.permittivity);
        c.fieldK = Real(k / (cutOff * cutOff * cutOff));
        c.fieldShift = Real((1 + k) / cutOff);
    } else {
        c.fieldShift = Real(shifted ? 1 / cutOff : 0);
    }
}

template <class Real>
void setLjConstants(const Settings& settings, PairConstants<Real>& c) {
    const VdwSettings& vdw = settings.vdw;
    c.vdwCutOff2 = Real(vdw.cutOff * vdw.cutOff);
    c.dispersion = powerModifier<Real>(6, vdw);
    c.repulsion = powerModifier<Real>(12, vdw);
    if (vdw.modifier == Modifier::forceSwitch || vdw.modifier == Modifier::potentialSwitch) {
        c.switchRadius = Real(vdw.switchRadius);
        c.inverseSwitchWidth = Real(1 / (vdw.cutOff - vdw.switchRadius));
    }
    if (vdw.kind != VdwKind::pme) return;
    const auto screening = [](double x) { return 1 - ljMeshPart(x * x, 1.).energy * std::pow(x, 6); };
    const double beta = whereItFallsTo(settings.pme.ljTolerance, screening) / vdw.cutOff;
    c.ljBeta = Real(beta);
    if (vdw.modifier == Modifier::potentialShift)
        c.ljMeshShift = Real(ljMeshPart(vdw.cutOff * vdw.cutOff, beta).energy);
}

}  // namespace

double meshC6(const LennardJones& i, const LennardJones& j, MeshCombinationRule rule) {
    const double geometric = std::sqrt(i.c6 * j.c6);
    if (rule == MeshCombinationRule::geometric) return geometric;
    if (geometric == 0 || i.c12 == 0 || j.c12 == 0) return 0;
    const double sigmaI = std::pow(i.c12 / i.c6, 1. / 6);
    const double sigmaJ = std::pow(j.c12 / j.c6, 1. / 6);
    return geometric * std::pow((sigmaI + sigmaJ) / (2 * std::sqrt(sigmaI * sigmaJ)), 6);
}

template <class Real>
PairConstants<Real> makePairConstants(const Settings& settings) {
    PairConstants<Real> constants{};
    constexpr double leastAtomisticCutOff = 0.2;  // nm
    constants.smallestR2 =
        Real(smallestPairDistance2 * std::pow(std::min(1., settings.longestCutOff() / leastAtomisticCutOff), 2));
    setCoulombConstants(settings, constants);
    setLjConstants(settings, constants);
    return constants;
}
template PairConstants<float> makePairConstants(const Settings&);
template PairConstants<double> makePairConstants(const Settings&);

double coulombSelfEnergy(const Settings& settings) {
    const auto c = makePairConstants<double>(settings);
    return -c.coulombScale * (c.fieldShift + ewaldMeshPart(0., c.ewaldBeta).energy) / 2;
}

double ljSelfEnergy(const Settings& settings) {
    return ljMeshPart(0., makePairConstants<double>(settings).ljBeta).energy / 2;
}

double meshHeightFactor(const Settings& settings) {
    return settings.periodicAxes == 2 && settings.walls.sides.size() == 2 ? settings.walls.ewaldHeightFactor : 1;
}

}  // namespace wavemd::md
