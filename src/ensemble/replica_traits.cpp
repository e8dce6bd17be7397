#include "ensemble/replica_traits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "comm/parcel.hpp"
#include "io/digest.hpp"

namespace wavemd::ensemble {
namespace {

ReplicaTraits::Digest digestOfParcel(const std::string& parcel) {
    ReplicaTraits::Digest digest{};
    io::digestOf(parcel).copy(digest.data(), digest.size());
    return digest;
}

ReplicaTraits::Digest dynamicsDigest(const md::Settings& settings) {
    std::string parcel;
    comm::pack(parcel, settings.integrator, settings.timeStep, settings.thermostat.kind,
               settings.thermostat.groups.size(), settings.thermostat.chainLength, settings.barostat.kind,
               settings.barostat.geometry);
    return digestOfParcel(parcel);
}

void packInteractions(std::string& parcel, const md::Topology& topology, md::InteractionKind first) {
    for (int kind = static_cast<int>(first); kind < md::interactionKindCount; ++kind) {
        const md::InteractionList& list = topology.interactions[static_cast<md::InteractionKind>(kind)];
        comm::pack(parcel, list.entries, list.parameters);
    }
}

ReplicaTraits::Digest particlesDigest(const io::RunInput& input) {
    const md::Topology& topology = input.system.topology;
    std::string parcel;
    comm::pack(parcel, topology.masses, topology.freezeGroups.numbers, input.system.settings.frozenAxes);
    packInteractions(parcel, topology, md::InteractionKind::constraint);
    if (!input.pull) return digestOfParcel(parcel);
    for (const pull::CoordinateSettings& coordinate : input.pull->coordinates) {
        if (coordinate.potential == pull::Potential::constraint)
            comm::pack(parcel, coordinate.initial, coordinate.rate);
    }
    return digestOfParcel(parcel);
}

/// It covers all but a few settings, since a needless difference only costs time.
ReplicaTraits::Digest potentialDigest(const io::RunInput& input) {
    constexpr std::array unrelated{"ref-t", "tau-t", "ref-p", "ensemble-temperature", "ld-seed", "rlist"};
    const md::Topology& topology = input.system.topology;
    std::string parcel;
    comm::pack(parcel, topology.charges, topology.ljTypes, topology.ljTable, topology.pairChargeScale,
               topology.exclusions.starts, topology.exclusions.partners,
               input.system.settings.barostat.restraintCentres, input.system.settings.electricField);
    packInteractions(parcel, topology, md::InteractionKind::bond);
    for (const md::CmapGrid& grid : topology.cmaps) comm::pack(parcel, grid.values);
    for (const io::Parameter& parameter : input.parameters) {
        const std::string name = parameter.name.substr(0, parameter.name.find('['));
        if (std::ranges::find(unrelated, name) == unrelated.end()) comm::pack(parcel, parameter.value);
    }
    if (!input.pull) return digestOfParcel(parcel);
    for (const pull::GroupSettings& group : input.pull->groups) comm::pack(parcel, group.atoms, group.weights);
    for (const pull::CoordinateSettings& c : input.pull->coordinates) {
        comm::pack(parcel, c.potential, c.geometry, c.expression, c.groups, c.dimensions, c.origin, c.direction,
                   c.initial, c.rate, c.forceConstant);
    }
    return digestOfParcel(parcel);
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

const char* obstacleToExchange(const run::Job& job) {
    const md::Settings& settings = job.settings();
    if (job.isMinimisation()) return "integrator = steep";
    if (settings.thermostat.kind == md::Thermostat::berendsen) return "tcoupl = berendsen, which is not canonical";
    if (settings.thermostat.ensemble != md::EnsembleTemperature::constant ||
        settings.thermostat.ensembleTemperature <= 0) {
        return "an input that has no single, constant ensemble temperature";
    }
    const bool tension = settings.barostat.geometry == md::PressureGeometry::surfaceTension;
    return tension && settings.barostat.kind != md::Barostat::none ? "pcoupltype = surface-tension" : nullptr;
}

const char* differenceBetween(const ReplicaTraits& a, const ReplicaTraits& b) {
    if (a.atoms != b.atoms) return "the number of atoms";
    if (a.dynamics != b.dynamics) return "the integrator, dt or the kinds of coupling";
    if (a.particles != b.particles) return "masses, constraints, frozen atoms or virtual sites";
    if (a.firstStep != b.firstStep) return "the step that they start from";
    return a.lastStep != b.lastStep ? "the last step" : nullptr;
}

}  // namespace

ReplicaTraits replicaTraitsOf(const run::Job& job) {
    if (const char* obstacle = obstacleToExchange(job))
        throw Error(fmt::format("-replex cannot be used with {}.", obstacle));
    return {.temperature = job.settings().thermostat.ensembleTemperature,
            .pressure = referencePressure(job.settings().barostat),
            .firstStep = job.firstStep,
            .lastStep = job.lastStep,
            .atoms = job.topology().atomCount(),
            .dynamics = dynamicsDigest(job.settings()),
            .particles = particlesDigest(job.input),
            .potential = potentialDigest(job.input)};
}

bool haveOnePotential(std::span<const ReplicaTraits> replicas) {
    return std::ranges::all_of(replicas, [&](const ReplicaTraits& r) { return r.potential == replicas[0].potential; });
}

void requireExchangeable(std::span<const ReplicaTraits> replicas, const std::vector<std::string>& directories) {
    const bool onePotential = haveOnePotential(replicas);
    for (std::size_t i = 1; i < replicas.size(); ++i) {
        if (const char* difference = differenceBetween(replicas[0], replicas[i])) {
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
