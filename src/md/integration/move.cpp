#include "md/integration/move.hpp"

#include <numbers>

namespace wavemd::md {

AtomTraits AtomTraits::of(const System& system, int atom) {
    const Topology& topology = system.topology;
    AtomTraits traits{static_cast<std::uint8_t>(topology.temperatureGroups.of(atom)),
                      static_cast<std::uint8_t>(topology.motionRemovalGroups.of(atom))};
    const std::size_t freezeGroup = topology.freezeGroups.of(atom);
    if (freezeGroup < system.settings.frozenAxes.size()) {
        const Vec3<bool>& axes = system.settings.frozenAxes[freezeGroup];
        traits.frozenAxes = (axes.x ? 1 : 0) | (axes.y ? 2 : 0) | (axes.z ? 4 : 0);
    }
    return traits;
}

double inverseMassOf(const System& system, int atom) {
    if (system.topology.particleKinds[atom] != ParticleKind::atom || AtomTraits::of(system, atom).frozen()) return 0;
    if (system.settings.integrator == Integrator::steepestDescent) return 1;
    return system.topology.masses[atom] > 0 ? 1.0 / system.topology.masses[atom] : 0;
}

std::vector<float> makeNoiseTable() {
    constexpr std::size_t half = noiseTableSize / 2;
    std::vector<double> quantiles(half);
    double x = 0;
    double variance = 0;
    for (std::size_t i = 0; i < half; ++i) {
        const double share = (static_cast<double>(i) + 0.5) / half;
        for (int iteration = 0; iteration < 6; ++iteration) {  // Newton's method, from the quantile before
            x -= (std::erf(x / std::numbers::sqrt2) - share) * std::exp(x * x / 2) * std::sqrt(std::numbers::pi / 2);
        }
        quantiles[i] = x;
        variance += x * x / half;
    }
    std::vector<float> table;
    for (const double quantile : quantiles) {
        const auto value = static_cast<float>(quantile / std::sqrt(variance));
        table.insert(table.end(), {value, -value});
    }
    return table;
}

}  // namespace wavemd::md
