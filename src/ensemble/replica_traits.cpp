#include "ensemble/replica_traits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/parcel.hpp"
#include "io/digest.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/perturbation.hpp"
#include "md/model/potential_settings.hpp"
#include "modules/module_list.hpp"

namespace wavemd::ensemble {
namespace {

std::string dynamicsDigest(const md::Settings& settings) {
    return io::digestOf(pack(settings.integrator, settings.timeStep, settings.thermostat.kind,
                             settings.thermostat.groups.size(), settings.thermostat.chainLength, settings.barostat.kind,
                             settings.barostat.geometry));
}

std::string particlesDigest(const md::System& system, const modules::ModuleList& modules) {
    const md::Topology& topology = system.topology;
    std::string parcel = pack(topology.masses, topology.freezeGroups.numbers, system.settings.frozenAxes);
    for (const md::InteractionRow& row : md::interactionTable) {
        if (row.family == md::Family::constraint || row.family == md::Family::site) {
            parcel += pack(topology.interactions[row.kind]);
        }
    }
    for (const auto& each : modules) parcel += each->constraintParcel();
    return io::digestOf(parcel);
}

/// It covers more than the potential, since a needless difference only costs time.
std::string potentialDigest(const md::System& system, const modules::ModuleList& modules) {
    md::Topology topology = system.topology;
    topology.title.clear();
    std::string parcel = pack(md::withoutEnsemble(system.settings), topology);
    for (const auto& each : modules) parcel += each->potentialParcel();
    return io::digestOf(parcel);
}

std::string ladderDigest(const md::System& system, const modules::ModuleList& modules) {
    if (!system.settings.alchemy.perturbs() || system.settings.alchemy.state < 0) return {};
    md::System first = system;
    first.settings.alchemy.state = 0;
    md::setStandIn(first);
    return potentialDigest(first, modules) + particlesDigest(first, modules);
}

/// The mean over the axes that can yield.
double referencePressure(const md::PressureCouplingSettings& barostat) {
    double sum = 0;
    int axes = 0;
    for (int axis = 0; axis < 3 && barostat.kind != md::Barostat::none; ++axis) {
        if (barostat.compressibility[axis][axis] == 0) continue;
        sum += barostat.pressure[axis][axis];
        ++axes;
    }
    return axes > 0 ? sum / axes : 0;
}

const char* obstacleToExchange(const run::Job& job, const modules::ModuleList& modules) {
    for (const auto& each : modules) {
        if (each->obstacleToExchange() != nullptr) return each->obstacleToExchange();
    }
    const md::Settings& settings = job.settings();
    if (job.isMinimisation()) return "integrator = steep";
    if (settings.alchemy.lambdasMove()) return "slow growth, an expanded ensemble or simulated tempering";
    if (settings.thermostat.kind == md::Thermostat::berendsen) return "tcoupl = berendsen, which is not canonical";
    if (settings.thermostat.ensemble != md::EnsembleTemperature::constant ||
        settings.thermostat.ensembleTemperature <= 0) {
        return "an input that has no single, constant ensemble temperature";
    }
    const bool tension = settings.barostat.geometry == md::PressureGeometry::surfaceTension;
    return tension && settings.barostat.kind != md::Barostat::none ? "pcoupltype = surface-tension" : nullptr;
}

const char* differenceBetween(const ReplicaTraits& a, const ReplicaTraits& b, bool oneLadder) {
    if (a.atoms != b.atoms) return "the number of atoms";
    if (a.dynamics != b.dynamics) return "the integrator, dt or the kinds of coupling";
    if (a.particles != b.particles && !oneLadder) return "masses, constraints, frozen atoms or virtual sites";
    if (a.firstStep != b.firstStep) return "the step that they start from";
    return a.lastStep != b.lastStep ? "the last step" : nullptr;
}

}  // namespace

ReplicaTraits replicaTraitsOf(const run::Job& job) {
    const modules::ModuleList modules(job.input);
    if (const char* obstacle = obstacleToExchange(job, modules))
        throw Error(fmt::format("-replex cannot be used with {}.", obstacle));
    return {.temperature = job.settings().thermostat.ensembleTemperature,
            .pressure = referencePressure(job.settings().barostat),
            .firstStep = job.firstStep,
            .lastStep = job.lastStep,
            .atoms = job.topology().atomCount(),
            .dynamics = dynamicsDigest(job.settings()),
            .particles = particlesDigest(job.input.system, modules),
            .potential = potentialDigest(job.input.system, modules),
            .lambdaState = job.settings().alchemy.state,
            .ladder = ladderDigest(job.input.system, modules)};
}

bool haveOnePotential(std::span<const ReplicaTraits> replicas) {
    return std::ranges::all_of(replicas, [&](const ReplicaTraits& r) { return r.potential == replicas[0].potential; });
}

bool shareOneLadder(std::span<const ReplicaTraits> replicas) {
    return !replicas[0].ladder.empty() && !haveOnePotential(replicas) &&
           std::ranges::all_of(replicas, [&](const ReplicaTraits& r) { return r.ladder == replicas[0].ladder; });
}

void requireExchangeable(std::span<const ReplicaTraits> replicas, const std::vector<std::string>& directories) {
    const bool onePotential = haveOnePotential(replicas);
    for (std::size_t i = 1; i < replicas.size(); ++i) {
        if (const char* difference = differenceBetween(replicas[0], replicas[i], shareOneLadder(replicas))) {
            throw Error(fmt::format("The replicas {} and {} cannot exchange, since they differ in {}.", directories[0],
                                    directories[i], difference));
        }
        if (onePotential && replicas[i].temperature <= replicas[i - 1].temperature) {
            throw Error(
                fmt::format("Replicas with one potential must be in the order of rising temperature, but {} has "
                            "{:g} K and {} has {:g} K.",
                            directories[i - 1], replicas[i - 1].temperature, directories[i], replicas[i].temperature));
        }
    }
}

}  // namespace wavemd::ensemble
