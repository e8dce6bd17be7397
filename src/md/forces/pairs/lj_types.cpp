#include "md/forces/pairs/lj_types.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace wavemd::md {

LjTypes::LjTypes(const Topology& topology) {
    std::vector<int> atomsOfType(topology.ljTypeCount);
    for (const int type : topology.ljTypes) ++atomsOfType[type];
    std::vector<int> used;
    for (int type = 0; type < topology.ljTypeCount; ++type) {
        if (atomsOfType[type] > 0) used.push_back(type);
    }
    std::ranges::stable_sort(used, std::greater(), [&](int type) { return atomsOfType[type]; });

    std::map<std::vector<double>, int> typeOfRow{{std::vector<double>(2 * used.size()), 0}};
    std::vector<int> merged(topology.ljTypeCount);
    for (const int type : used) {
        std::vector<double> row;
        for (const int other : used) row.insert(row.end(), {topology.lj(type, other).c6, topology.lj(type, other).c12});
        merged[type] = typeOfRow.try_emplace(row, typeOfRow.size()).first->second;
    }

    count = static_cast<int>(typeOfRow.size());
    table.resize(typeOfRow.size() * typeOfRow.size());
    for (const int i : used) {
        for (const int j : used) table[merged[i] * count + merged[j]] = topology.lj(i, j);
    }
    ofAtom.reserve(topology.ljTypes.size());
    for (const int type : topology.ljTypes) ofAtom.push_back(merged[type]);
    for (const PerturbedAtom& perturbed : topology.perturbedAtoms) ofAtom[perturbed.atom] = 0;
}

}  // namespace wavemd::md
