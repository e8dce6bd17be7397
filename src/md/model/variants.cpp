#include "md/model/variants.hpp"

#include <algorithm>

#include <numbers>
#include <numeric>
#include <tuple>

#include "md/model/built_in.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

/// How many of the first parameters may differ in state B.
int perturbableParameters(InteractionKind kind) {
    using enum InteractionKind;
    switch (kind) {
        case tabulatedBond:
        case tabulatedSpring:
        case tabulatedAngle:
        case tabulatedDihedral:
        case constraint: return 1;
        case morseBond:
        case dihedralRestraint: return 3;
        case restraintBond:
        case ureyBradley: return 4;
        case ryckaertBellemans:
        case fourierDihedral:
        case positionRestraint: return 6;
        case restrictedAngle:
        case restrictedTorsion:
        case bendingTorsion: return 0;
        default: return kind == pair || kind == linearAngle || rowOf(kind).plain ? 2 : 0;
    }
}

}  // namespace

void addEnergyGroups(System& system, int count) {
    AtomGroups& groups = system.topology.energyGroups;
    groups.names.clear();
    for (int group = 0; group < count; ++group) groups.names.push_back("group" + std::to_string(group));
    for (int atom = 0; atom < system.topology.atomCount(); ++atom) groups.numbers.push_back(atom % count);
}

void addWalls(System& system, WallKind kind) {
    constexpr float gap = 0.3F;
    const auto [low, high] = std::ranges::minmax(system.start.x, {}, &Float3::z);
    for (Float3& x : system.start.x) x.z += gap - low.z;
    system.start.box.z.z = high.z - low.z + 2 * gap;
    Settings& settings = system.settings;
    settings.periodicAxes = 2;
    settings.walls = {.sides = {{0, 30}, {0, 20}}, .kind = kind};
    settings.pme.slabCorrection = true;
    settings.pme.grid.z *= 4;
    system.topology.energyGroups.names.insert(system.topology.energyGroups.names.end(), {"wall0", "wall1"});
}

void setReferenceScaling(System& system, ReferenceScaling scaling) {
    const Double3 centre{0.4, 0.5, 0.6};
    system.settings.barostat.referenceScaling = scaling;
    system.settings.barostat.restraintCentres = {centre};
    for (const auto kind : {InteractionKind::positionRestraint, InteractionKind::flatBottomRestraint}) {
        for (InteractionParameters& p : system.topology.interactions[kind].parameters) {
            Double3 reference{p[0], p[1], p[2]};
            if (scaling == ReferenceScaling::all) reference = reference * inverse(system.start.box);
            if (scaling == ReferenceScaling::centreOfMass) reference -= centre * system.start.box;
            for (int axis = 0; axis < 3; ++axis) p[axis] = reference[axis];
        }
    }
}

void addPerturbation(System& system, int stride) {
    Topology& topology = system.topology;
    const int types = topology.ljTypeCount;
    const int withoutLj = addTypeWithoutLj(topology);
    const std::vector<int>& waters = topology.interactions[InteractionKind::settle].entries;
    for (int atom = 0; atom < topology.atomCount(); atom += stride) {
        const float mass = topology.masses[atom];
        const float charge = topology.charges[atom];
        const int type = topology.ljTypes[atom];
        const Ends<float> masses{mass, waters.empty() ? 1.25F * mass : mass};
        const std::array<PerturbedAtom, 3> ways{{{atom, masses, {charge, 0}, {type, withoutLj}},
                                                 {atom, masses, {0, charge}, {withoutLj, type}},
                                                 {atom, masses, {charge, charge / -2}, {type, (type + 1) % types}}}};
        topology.perturbedAtoms.push_back(ways.at(atom / stride % ways.size()));
    }
    for (const InteractionRow& row : interactionTable) {
        InteractionList& list = topology.interactions[row.kind];
        for (const InteractionParameters& a : list.parameters) {
            InteractionParameters b = a;
            const int count = list.ends.size() % 2 == 0 ? perturbableParameters(row.kind) : 0;
            for (int k = 0; k < count; ++k) b.at(k) *= 1.02 + 0.03 * k;
            list.ends.push_back({a, b});
        }
    }
    AlchemySettings& alchemy = system.settings.alchemy;
    alchemy = {.kind = FreeEnergy::yes,
               .state = 1,
               .states = {{}, {{0, 0.2, 0.35, 0.6, 0.45, 0.7, 0}}, {{1, 1, 1, 1, 1, 1, 1}}},
               .softCore = {.alpha = 0.5, .softensCoulomb = true}};
    alchemy.separate.values.fill(true);
    setStandIn(system);
}

void addPolymerTerms(System& system) {
    using enum InteractionKind;
    Topology& topology = system.topology;
    for (const auto& [atoms, number, range] :
         {std::tuple{2, 0, 0.9}, {2, 4, 0.5}, {3, 0, std::numbers::pi}, {4, 1, 2 * std::numbers::pi}}) {
        constexpr int intervals = 40;
        BondedTable& table = topology.tables.emplace_back(BondedTable{atoms, number, range / intervals});
        for (int k = 0; k <= intervals; ++k) {
            const double phase = 4 * std::numbers::pi * k / intervals + atoms + number;
            table.values.push_back(std::cos(phase));
            table.slopes.push_back(-std::sin(phase) * 4 * std::numbers::pi / range);
        }
    }
    for (int first = 0; first < topology.atomCount(); first += atomsPerChain) {
        const auto add = [&](InteractionKind kind, int place, const InteractionParameters& values) {
            std::vector<int> atoms(rowOf(kind).atoms);
            std::iota(atoms.begin(), atoms.end(), first + place);
            topology.interactions[kind].add(atoms, values);
        };
        add(cubicBond, 0, {0.13, 2e4, 9});
        add(feneBond, 1, {0.22, 900});
        add(tabulatedBond, 2, {9, 0});
        add(tabulatedSpring, 3, {6, 4});
        add(linearAngle, 0, {4000, 0.3});
        add(bondBond, 1, {0.12, 0.17, 9000});
        add(bondAngle, 2, {0.13, 0.18, 0.2, 7000});
        add(quarticAngle, 3, {80, 3, -9, 40, 25, 60});
        add(tabulatedAngle, 4, {7, 0});
        add(tabulatedDihedral, 4, {8, 1});
    }
}

void addNmrRestraints(System& system) {
    Topology& topology = system.topology;
    InteractionList& distances = topology.interactions[InteractionKind::distanceRestraint];
    for (int chain = 0; chain < topology.atomCount() / atomsPerChain; ++chain) {
        const int first = chain * atomsPerChain;
        // By turns too long, far too long, too short and met.
        constexpr std::array<Double3, 4> bounds{{{0.1, 0.25, 0.6}, {0.1, 0.15, 0.2}, {0.6, 0.7, 0.8}, {0.1, 0.9, 1}}};
        const Double3& own = bounds.at(chain % 4);
        distances.add({first, first + 3}, {1. * chain, chain % 5 == 0 ? 2. : 1., own.x, own.y, own.z, 1 + 0.1 * chain});
        for (int k = 1; k <= chain % 3; ++k)
            distances.entries.insert(distances.entries.end(), {chain, first + k, first + 3 + 2 * k});
        for (const int experiment : {0, 1}) {
            topology.interactions[InteractionKind::orientationRestraint].add(
                {first + experiment, first + 2}, {2. * experiment, 1. * chain, 3. * experiment,
                                                  experiment == 0 ? 1 : 0.004, std::sin(1. + chain), 1 + 0.1 * chain});
        }
    }
    system.settings.nmr.orientationConstant = 30;
    topology.orientationFitGroups.numbers.assign(topology.atomCount(), 1);
    std::fill_n(topology.orientationFitGroups.numbers.begin(), atomsPerChain, 0);
}

void excludePair(Topology& topology, int i, int j) {
    Exclusions& exclusions = topology.exclusions;
    for (const auto& [atom, partner] : {std::pair{i, j}, std::pair{j, i}}) {
        const std::span<const int> own = exclusions.of(atom);
        const auto place = exclusions.starts[atom] + (std::ranges::lower_bound(own, partner) - own.begin());
        exclusions.partners.insert(exclusions.partners.begin() + place, partner);
        for (int later = atom + 1; later <= topology.atomCount(); ++later) ++exclusions.starts[later];
    }
}

}  // namespace wavemd::md
