#include "md/model/variants.hpp"

#include <algorithm>

namespace wavemd::md {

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
