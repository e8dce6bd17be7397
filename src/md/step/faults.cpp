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
    if (system.settings.minimises()) {
        return "Check the starting structure and the topology around there.";
    }
    if (step == system.settings.firstStep) {
        return "Atoms probably overlap in the starting structure: minimise its energy first (integrator = steep).";
    }
    return "The system is blowing up: minimise and equilibrate it further, shorten dt, or check its topology.";
}

/// Constraints that are at fault themselves also show as a huge move.
std::string adviceFor(const System& system, const Fault& fault) {
    if (fault.kind == FaultKind::constraint || fault.kind == FaultKind::notFinite) {
        const std::optional<ConstraintObstacle> obstacle = obstacleAround(system, fault.subjects[0]);
        const bool atStart = fault.step == system.settings.firstStep;
        if (obstacle && (atStart || obstacle->kind != ConstraintObstacle::Kind::farStart))
            return explainObstacle(system, *obstacle);
    }
    return adviceAt(system, fault.step);
}

}  // namespace

std::string explainObstacle(const System& system, const ConstraintObstacle& obstacle) {
    const auto atom = [&](int k) { return nameOf(system.topology, obstacle.atoms[k]); };
    const std::string apart =
        fmt::format("{} and {} are {:.4g} nm apart in the starting structure, and constrained to {:g} nm", atom(0),
                    atom(1), obstacle.distance, obstacle.length);
    switch (obstacle.kind) {
        case ConstraintObstacle::Kind::straightTriangle:
            return fmt::format(
                "The constraints between {}, {} and {} form a triangle that is straight, or nearly so, and distances "
                "cannot keep atoms in line. Put the mass on two constrained particles, and make the others virtual "
                "sites.",
                atom(0), atom(1), atom(2));
        case ConstraintObstacle::Kind::contradiction:
            return fmt::format(
                "The lengths of some coupled constraints contradict each other, so no positions meet them all: {}. "
                "Correct the constraints around these atoms in the topology.",
                apart);
        case ConstraintObstacle::Kind::frozenAtoms:
            return fmt::format(
                "Frozen atoms keep some constraints from being met: {}. Change freezegrps or freezedim, or correct "
                "the positions of the frozen atoms.",
                apart);
        default:
            return fmt::format("The start is far from the constraints: {}.{}", apart,
                               system.settings.minimises() ? "" : " Minimising (integrator = steep) repairs that.");
    }
}

std::string explainFault(const System& system, const Fault& fault) {
    const auto atom = [&](int k) { return nameOf(system.topology, fault.subjects[k]); };
    const std::string advice = adviceFor(system, fault);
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
        case FaultKind::overstretched:
            return fmt::format(
                "At step {}, the bond between {} and {} is longer than its FENE potential or its table allows. {}",
                fault.step, atom(0), atom(1), advice);
        case FaultKind::wall:
            return fmt::format("At step {}, {} is beyond a wall. Set wall-r-linpot above 0 to push such atoms back.",
                               fault.step, atom(0));
        default: return fmt::format("At step {}, the simulation failed. {}", fault.step, advice);
    }
}

void throwIfFaulty(const System& system, std::span<DeviceBias* const> biases, const Fault& fault) {
    if (fault.kind == FaultKind::none) return;
    const auto raiser = std::ranges::find(biases, fault.kind, &DeviceBias::faultKind);
    if (raiser != biases.end()) throw Error((*raiser)->explain(fault));
    if (fault.kind == FaultKind::boxTooSmall) throw Error(explainFault(system, fault));
    throw BlowUp(explainFault(system, fault), fault.step);
}

void requireSoundEnergy(const System& system, double totalMass, std::int64_t step, const EnergySample& sample) {
    // It would send every atom a cut-off far in each step. For water that is 10^6 kJ/mol an atom.
    const double speed = system.settings.longestCutOff() / system.settings.timeStep;
    if (sample.potential < totalMass * speed * speed / 2) return;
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
