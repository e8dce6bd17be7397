#include "md/neighbours/mobility.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "md/model/system.hpp"
#include "md/model/units.hpp"

namespace wavemd::md {
namespace {

void addConstraints(const Topology& topology, std::vector<Mobility>& atoms) {
    const auto tie = [&](int atom, int partner, double length) {
        constexpr float leastMassRatio = 0.4F;  // a lighter partner hardly holds an atom back
        if (length <= 0 ||
            topology.masses[partner] <= std::max(atoms[atom].partnerMass, leastMassRatio * atoms[atom].mass))
            return;
        atoms[atom].partnerMass = topology.masses[partner];
        atoms[atom].length = static_cast<float>(length);
    };
    for (const InteractionKind kind : {InteractionKind::constraint, InteractionKind::settle}) {
        const InteractionList& list = topology.interactions[kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            for (const int other : list.atoms(i).subspan(1)) {
                tie(list.atoms(i)[0], other, list.parametersOf(i)[0]);
                tie(other, list.atoms(i)[0], list.parametersOf(i)[0]);
            }
        }
    }
}

/// A linear site has 1 / m = sum w^2 / m_k. Any other counts as its lightest constructing atom.
double inverseSiteMass(InteractionKind kind, const InteractionParameters& p, std::span<const int> from,
                       const std::vector<Mobility>& atoms) {
    const auto inverse = [&](std::size_t k) { return atoms[from[k]].mass > 0 ? 1. / atoms[from[k]].mass : 0; };
    if (kind == InteractionKind::siteN) return p[1] * p[1] * inverse(0);
    if (kind == InteractionKind::site2) return (1 - p[0]) * (1 - p[0]) * inverse(0) + p[0] * p[0] * inverse(1);
    if (kind == InteractionKind::site3) {
        return std::pow(1 - p[0] - p[1], 2) * inverse(0) + p[0] * p[0] * inverse(1) + p[1] * p[1] * inverse(2);
    }
    double largest = 0;
    for (std::size_t k = 0; k < from.size(); ++k) largest = std::max(largest, inverse(k));
    return largest;
}

void addSiteMasses(const Topology& topology, std::vector<Mobility>& atoms) {
    for (int number = static_cast<int>(InteractionKind::site1); number < interactionKindCount; ++number) {
        const auto kind = static_cast<InteractionKind>(number);
        const InteractionList& list = topology.interactions[kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            float& mass = atoms[list.atoms(i)[0]].mass;
            const double inverse = (mass > 0 ? 1. / mass : 0) +
                                   inverseSiteMass(kind, list.parametersOf(i), list.atoms(i).subspan(1), atoms);
            if (inverse > 0) mass = static_cast<float>(1 / inverse);
        }
    }
}

/// The exponent and seven bits of the mantissa.
std::uint64_t leadingBits(float value) { return std::bit_cast<std::uint32_t>(value) >> 16U; }

double startTemperature(const System& system) {
    double freedom = 0;
    for (const TemperatureGroup& group : system.settings.thermostat.groups) freedom += group.degreesOfFreedom;
    double twiceKinetic = 0;
    for (std::size_t atom = 0; atom < system.start.v.size(); ++atom) {
        twiceKinetic += system.topology.masses[atom] * norm2(system.start.v[atom]);
    }
    return freedom > 0 ? twiceKinetic / (freedom * boltzmann) : 0;
}

}  // namespace

Spread Spread::of(const Mobility& mobility, double thermal) {
    const double pairMass = mobility.mass + mobility.partnerMass;
    if (mobility.partnerMass == 0) return {thermal / pairMass, 0};
    // The atom moves on a sphere, so its spread levels off; the fraction is used up to its maximum.
    const double share = mobility.partnerMass / pairMass;
    const double radius2 = std::pow(mobility.length * share, 2);
    const double angle2 = std::min(thermal * share / mobility.mass / radius2, std::sqrt(22.5));
    return {thermal / pairMass, radius2 * angle2 / (1 + angle2 / 3 + angle2 * angle2 / 22.5)};
}

AtomClasses classifyAtoms(const Topology& topology) {
    std::vector<Mobility> atoms;
    atoms.reserve(topology.masses.size());
    for (const float mass : topology.masses) atoms.push_back({mass});
    addConstraints(topology, atoms);
    addSiteMasses(topology, atoms);

    AtomClasses result;
    std::unordered_map<std::uint64_t, int> mobilityIndex;
    std::unordered_map<std::uint64_t, std::size_t> classIndex;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const Mobility& own = atoms[atom];
        if (own.mass <= 0) continue;
        const std::uint64_t moves =
            leadingBits(own.mass) << 32U | leadingBits(own.partnerMass) << 16U | leadingBits(own.length);
        const auto [mobility, newMobility] =
            mobilityIndex.try_emplace(moves, static_cast<int>(result.mobilities.size()));
        if (newMobility) result.mobilities.push_back(own);
        const auto chargeBin = static_cast<std::uint16_t>(std::lrint(topology.charges[atom] * 50));
        const std::uint64_t key = static_cast<std::uint64_t>(mobility->second) << 40U |
                                  static_cast<std::uint64_t>(topology.ljTypes[atom]) << 16U | chargeBin;
        const auto [place, newClass] = classIndex.try_emplace(key, result.classes.size());
        if (newClass) result.classes.push_back({mobility->second, topology.ljTypes[atom], 0, 0});
        result.classes[place->second].charge += topology.charges[atom];
        ++result.classes[place->second].count;
    }
    for (AtomClass& atomClass : result.classes) atomClass.charge /= atomClass.count;
    return result;
}

double expectedTemperature(const System& system) {
    const Settings& settings = system.settings;
    const bool thermostat =
        settings.thermostat.kind != Thermostat::none || settings.integrator == Integrator::stochastic;
    double highest = 0;
    bool allCoupled = thermostat;
    for (const TemperatureGroup& group : settings.thermostat.groups) {
        if (!thermostat || group.couplingTime < 0) {
            allCoupled = false;
            continue;
        }
        highest = std::max(highest, group.temperature);
        for (const AnnealingPoint& point : group.annealingPoints) highest = std::max(highest, point.temperature);
    }
    if (!allCoupled) highest = std::max(highest, startTemperature(system));
    constexpr double roomTemperature = 300;  // atoms that start at rest will not stay so
    return highest > 0 ? highest : roomTemperature;
}

}  // namespace wavemd::md
