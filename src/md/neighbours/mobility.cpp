#include "md/neighbours/mobility.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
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

/// Numbers the mobilities that differ in their leading bits: at first the exponent and seven of the mantissa, and
/// fewer until the count is small, since the estimate takes each pair of them. The lightest stands for its kind.
std::vector<int> numberMobilities(const std::vector<Mobility>& atoms, std::vector<Mobility>& kinds) {
    constexpr std::size_t mostKinds = 48;
    std::vector<int> kindOfAtom(atoms.size());
    for (unsigned dropped = 16;; ++dropped) {
        const auto leading = [&](float value) { return std::uint64_t{std::bit_cast<std::uint32_t>(value)} >> dropped; };
        std::unordered_map<std::uint64_t, int> known;
        kinds.clear();
        for (std::size_t atom = 0; atom < atoms.size() && kinds.size() <= mostKinds; ++atom) {
            const Mobility& own = atoms[atom];
            if (own.mass <= 0) continue;
            const std::uint64_t key = leading(own.mass) << 32U | leading(own.partnerMass) << 16U | leading(own.length);
            const auto [place, isNew] = known.try_emplace(key, static_cast<int>(kinds.size()));
            if (isNew) kinds.push_back(own);
            if (own.mass < kinds[place->second].mass) kinds[place->second] = own;
            kindOfAtom[atom] = place->second;
        }
        if (kinds.size() <= mostKinds) return kindOfAtom;
    }
}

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
    const std::vector<int> mobilityOf = numberMobilities(atoms, result.mobilities);
    constexpr double binsPerSign = 50;
    float largestCharge = std::numeric_limits<float>::min();
    for (const float charge : topology.charges) largestCharge = std::max(largestCharge, std::abs(charge));
    std::unordered_map<std::uint64_t, std::size_t> classIndex;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        if (atoms[atom].mass <= 0) continue;
        const auto chargeBin =
            static_cast<std::uint16_t>(std::lrint(topology.charges[atom] / largestCharge * binsPerSign));
        const std::uint64_t key = static_cast<std::uint64_t>(mobilityOf[atom]) << 40U |
                                  static_cast<std::uint64_t>(topology.ljTypes[atom]) << 16U | chargeBin;
        const auto [place, newClass] = classIndex.try_emplace(key, result.classes.size());
        if (newClass) result.classes.push_back({mobilityOf[atom], topology.ljTypes[atom], 0, 0});
        result.classes[place->second].charge += topology.charges[atom];
        ++result.classes[place->second].count;
    }
    for (AtomClass& atomClass : result.classes) atomClass.charge /= atomClass.count;
    return result;
}

double bathTemperature(const Settings& settings) {
    if (settings.thermostat.kind == Thermostat::none && settings.integrator != Integrator::stochastic) return 0;
    double highest = 0;
    for (const double tempered : settings.alchemy.temperatures) highest = std::max(highest, tempered);
    for (const TemperatureGroup& group : settings.thermostat.groups) {
        if (group.couplingTime < 0) continue;
        highest = std::max(highest, group.temperature);
        for (const AnnealingPoint& point : group.annealingPoints) highest = std::max(highest, point.temperature);
    }
    return highest;
}

double expectedTemperature(const System& system) {
    const double bath = bathTemperature(system.settings);
    const auto isCoupled = [](const TemperatureGroup& group) { return group.couplingTime >= 0; };
    if (bath > 0 && std::ranges::all_of(system.settings.thermostat.groups, isCoupled)) return bath;
    return std::max(bath, startTemperature(system));
}

}  // namespace wavemd::md
