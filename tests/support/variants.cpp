#include "support/variants.hpp"

#include <algorithm>

namespace wavemd::test {

void setReferenceScaling(md::System& system, md::ReferenceScaling scaling) {
    const Double3 centre{0.4, 0.5, 0.6};
    system.settings.barostat.referenceScaling = scaling;
    system.settings.barostat.restraintCentres = {centre};
    for (const auto kind : {md::InteractionKind::positionRestraint, md::InteractionKind::flatBottomRestraint}) {
        for (md::InteractionParameters& p : system.topology.interactions[kind].parameters) {
            Double3 reference{p[0], p[1], p[2]};
            if (scaling == md::ReferenceScaling::all) reference = reference * inverse(system.start.box);
            if (scaling == md::ReferenceScaling::centreOfMass) reference -= centre * system.start.box;
            for (int axis = 0; axis < 3; ++axis) p[axis] = reference[axis];
        }
    }
}

void excludePair(md::Topology& topology, int i, int j) {
    md::Exclusions& exclusions = topology.exclusions;
    for (const auto& [atom, partner] : {std::pair{i, j}, std::pair{j, i}}) {
        const std::span<const int> own = exclusions.of(atom);
        const auto place = exclusions.starts[atom] + (std::ranges::lower_bound(own, partner) - own.begin());
        exclusions.partners.insert(exclusions.partners.begin() + place, partner);
        for (int later = atom + 1; later <= topology.atomCount(); ++later) ++exclusions.starts[later];
    }
}

}  // namespace wavemd::test
