#include "md/step/faults.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "md/update/coupling/barostat.hpp"

namespace wavemd::md {
namespace {

std::string nameOf(const Topology& topology, int atom) {
    if (atom < 0 || atom >= std::ssize(topology.labels)) return fmt::format("atom {}", atom + 1);
    const AtomLabel& label = topology.labels[atom];
    return fmt::format("atom {} ({} of {} {})", atom + 1, topology.names[label.name], topology.names[label.residueName],
                       label.residueNumber);
}

std::string adviceAt(const System& system, std::int64_t step) {
    if (step == system.settings.firstStep) {
        return "Atoms probably overlap in the starting structure: minimise its energy first (integrator = steep).";
    }
    return "The system is blowing up: minimise and equilibrate it further, shorten dt, or check its topology.";
}

}  // namespace

std::string explainFault(const System& system, const Fault& fault) {
    const auto atom = [&](int k) { return nameOf(system.topology, fault.subjects[k]); };
    const std::string advice = adviceAt(system, fault.step);
    switch (fault.kind) {
        case FaultKind::notFinite:
            return fmt::format("At step {}, the force on {} or its motion is huge or not finite. {}", fault.step,
                               atom(0), advice);
        case FaultKind::boxTooSmall:
            return fmt::format(
                "At step {}, the box is {:.4f} nm wide, less than twice the cut-off of {:g} nm. Use a larger system or "
                "a shorter cut-off, and check ref-p and the density.",
                fault.step, fault.values[0], fault.values[1]);
        case FaultKind::constraint:
            return fmt::format("LINCS WARNING: at step {}, the constraints of {} and {} cannot be met. {}", fault.step,
                               atom(0), atom(1), advice);
        case FaultKind::wall:
            return fmt::format("At step {}, {} is beyond a wall. Set wall-r-linpot above 0 to push such atoms back.",
                               fault.step, atom(0));
        default: return fmt::format("At step {}, the simulation failed. {}", fault.step, advice);
    }
}

void requireSoundEnergy(const System& system, std::int64_t step, const EnergySample& sample) {
    constexpr double largestPerAtom = 1e6;  // kJ/mol: thousands of times the energy of any chemical bond
    if (sample.potential < largestPerAtom * system.topology.atomCount()) return;
    throw Error(fmt::format("At step {}, the potential energy is {:g} kJ/mol. {}", step, sample.potential,
                            adviceAt(system, step)));
}

void requireUsableState(const System& system, const RunState& state) {
    const Configuration& configuration = state.configuration;
    const int atoms = system.topology.atomCount();
    if (std::ssize(configuration.x) != atoms || (!configuration.v.empty() && std::ssize(configuration.v) != atoms)) {
        throw Error(fmt::format("The state of step {} has {} atoms, and the system has {}.", state.step,
                                configuration.x.size(), atoms));
    }
    for (int atom = 0; atom < atoms; ++atom) {
        if (!std::isfinite(norm2(configuration.x[atom]) +
                           (configuration.v.empty() ? 0 : norm2(configuration.v[atom])))) {
            throw Error(fmt::format("At step {}, the position or velocity of {} is not finite.", state.step,
                                    nameOf(system.topology, atom)));
        }
    }
    const double width = shortestWidth(configuration.box, system.settings.periodicAxes);
    const double cutOff = system.settings.longestCutOff();
    if (!(width >= 2 * cutOff)) {
        throw Error(explainFault(
            system, {FaultKind::boxTooSmall, {}, {static_cast<float>(width), static_cast<float>(cutOff)}, state.step}));
    }
}

}  // namespace wavemd::md
