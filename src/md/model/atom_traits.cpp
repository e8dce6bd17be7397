#include "md/model/atom_traits.hpp"

namespace wavemd::md {

AtomTraits AtomTraits::of(const System& system, int atom) {
    const Topology& topology = system.topology;
    AtomTraits traits{static_cast<std::uint8_t>(topology.temperatureGroups.of(atom)),
                      static_cast<std::uint8_t>(topology.motionRemovalGroups.of(atom))};
    traits.accelerationGroup = static_cast<std::uint8_t>(topology.accelerationGroups.of(atom));
    const std::size_t freezeGroup = topology.freezeGroups.of(atom);
    if (freezeGroup < system.settings.frozenAxes.size()) {
        const Vec3<bool>& axes = system.settings.frozenAxes[freezeGroup];
        traits.frozenAxes = (axes.x ? 1 : 0) | (axes.y ? 2 : 0) | (axes.z ? 4 : 0);
    }
    return traits;
}

double inverseMassOf(const System& system, int atom) {
    if (system.topology.particleKinds[atom] != ParticleKind::atom || AtomTraits::of(system, atom).frozen()) return 0;
    if (system.settings.minimises()) return 1;
    return system.topology.masses[atom] > 0 ? 1.0 / system.topology.masses[atom] : 0;
}

}  // namespace wavemd::md
