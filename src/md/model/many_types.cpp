#include "md/model/many_types.hpp"

namespace wavemd::md {

void splitLjTypes(Topology& topology, int copies) {
    const int before = topology.ljTypeCount;
    const int count = before * copies;
    const auto depth = [&](int type) {
        const int copy = type / before;
        return 1 - copy / (8. * copies);
    };
    std::vector<LennardJones> table;
    for (int i = 0; i < count; ++i) {
        for (int j = 0; j < count; ++j) {
            const LennardJones& lj = topology.lj(i % before, j % before);
            table.push_back({lj.c6 * (depth(i) * depth(j)), lj.c12 * (depth(i) * depth(j))});
        }
    }
    topology.ljTable = std::move(table);
    topology.ljTypeCount = count;
    for (int atom = 0; atom < topology.atomCount(); ++atom) topology.ljTypes[atom] += atom % copies * before;
}

}  // namespace wavemd::md
