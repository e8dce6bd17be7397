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

}  // namespace wavemd::md
