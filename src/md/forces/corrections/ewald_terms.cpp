#include "md/forces/corrections/ewald_terms.hpp"

#include <numeric>

#include "md/model/pair_formulas.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

/// 0 for a sum that is only the rounding of the atoms' charges.
double netCharge(const Topology& topology) {
    double least = 0;
    for (const float each : topology.charges) least = std::max(least, 1e-4 * std::abs(each));
    const double charge = std::accumulate(topology.charges.begin(), topology.charges.end(), 0.);
    return std::abs(charge) > least ? charge : 0;
}

}  // namespace

Background backgroundOf(const System& system) {
    if (system.settings.coulomb.kind != CoulombKind::pme) return {};
    const auto c = makePairConstants<double>(system.settings);
    const double chargeOverBeta = netCharge(system.topology) / c.ewaldBeta;
    return {-std::numbers::pi / 2 * c.coulombScale * chargeOverBeta * chargeOverBeta};
}

DipoleTerm dipoleTerm(const System& system) {
    const Settings& settings = system.settings;
    if (settings.coulomb.kind != CoulombKind::pme) return {};
    const double weight = 2 * std::numbers::pi * makePairConstants<double>(settings).coulombScale;
    if (settings.pme.slabCorrection) return {{0, 0, weight / meshHeightFactor(settings)}, netCharge(system.topology)};
    if (settings.pme.surfacePermittivity == 0) return {};
    const double inside = settings.coulomb.permittivity;
    const double screening = inside / (2 * settings.pme.surfacePermittivity + inside);
    return {Double3{1, 1, 1} * (weight * screening / meshHeightFactor(settings))};
}

}  // namespace wavemd::md
