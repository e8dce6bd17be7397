#include "md/model/variants.hpp"

#include <algorithm>

#include "md/model/interaction_table.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

/// How many of the first parameters may differ in state B.
int perturbableParameters(InteractionKind kind) {
    using enum InteractionKind;
    switch (kind) {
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
        default: return kind == pair || rowOf(kind).plain ? 2 : 0;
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
