#include "md/neighbours/leeway.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "md/model/system.hpp"
#include "md/model/units.hpp"
#include "md/neighbours/list_schedule.hpp"
#include "md/neighbours/mobility.hpp"

namespace wavemd::md {

std::vector<double> repulsiveCores(const System& system) {
    const Topology& topology = system.topology;
    std::vector<int> used = topology.ljTypes;
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());

    const double energy = 0.1 * boltzmann * expectedTemperature(system);
    std::vector<double> cores(topology.ljTypeCount);
    for (const int type : used) {
        double largest = 0;  // of r^6, where c12 / r^12 - c6 / r^6 = energy
        for (const int other : used) {
            const auto [c6, c12] = topology.lj(type, other);
            if (c12 > 0) largest = std::max(largest, 2 * c12 / (c6 + std::sqrt(c6 * c6 + 4 * c12 * energy)));
        }
        cores[type] = std::min(std::pow(largest, 1. / 6), system.settings.vdw.cutOff);
    }
    return cores;
}

Leeway Leeway::of(const System& system, const ListSchedule& schedule) {
    constexpr float unlimited = std::numeric_limits<float>::infinity();
    Leeway leeway{std::vector(system.topology.masses.size(), unlimited), unlimited, 0};
    if (schedule.searchInterval == 1) return leeway;

    const std::vector<double> cores = repulsiveCores(system);
    const Tensor& rates = system.settings.drive.deformation;
    const double ofImages =
        (norm(rates.x) + norm(rates.y) + norm(rates.z)) * system.settings.timeStep * schedule.searchInterval;
    for (std::size_t atom = 0; atom < leeway.ofAtom.size(); ++atom) {
        const double room = schedule.outerRadius - cores[system.topology.ljTypes[atom]] - ofImages;
        leeway.ofAtom[atom] = static_cast<float>(std::max(room, 0.) / 2);
    }
    // A virtual site goes where its atoms take it.
    for (int kind = static_cast<int>(InteractionKind::site1); kind < interactionKindCount; ++kind) {
        const InteractionList& sites = system.topology.interactions[static_cast<InteractionKind>(kind)];
        for (std::size_t i = 0; i < sites.size(); ++i) {
            for (const int atom : sites.atoms(i).subspan(1))
                leeway.ofAtom[atom] = std::min(leeway.ofAtom[atom], leeway.ofAtom[sites.atoms(i)[0]]);
        }
    }
    if (schedule.innerRadius >= schedule.outerRadius) return leeway;

    const double inner = (schedule.innerRadius - std::ranges::max(cores)) / 2;
    leeway.stride = static_cast<float>(evenShare * inner / std::max(schedule.pruneInterval - 1, 1));
    leeway.penalty = static_cast<float>(schedule.outerRadius / 2 / ((1 - evenShare) * inner));
    return leeway;
}

}  // namespace wavemd::md
