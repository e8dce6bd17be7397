#include "md/update/constraints/constraint_list.hpp"

#include <numeric>

#include "md/model/atom_traits.hpp"

namespace wavemd::md {

ConstraintList ConstraintList::of(const System& system) {
    const InteractionList& pairs = system.topology.interactions[InteractionKind::constraint];
    const InteractionList& waters = system.topology.interactions[InteractionKind::settle];
    ConstraintList list;
    list.mobile.reserve(pairs.size() + 3 * waters.size());
    const auto add = [&](int from, int to, double length, double start = 0, double end = 0) {
        const bool moves = inverseMassOf(system, from) > 0 || inverseMassOf(system, to) > 0;
        (moves ? list.mobile : list.frozen).push_back({from, to, length, start, end - start});
    };
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const auto [a, b] = pairs.endsOf(i);
        add(pairs.atoms(i)[0], pairs.atoms(i)[1], pairs.parametersOf(i)[0], a[0], b[0]);
    }
    list.measuredCount = static_cast<int>(list.mobile.size());
    for (std::size_t i = 0; i < waters.size(); ++i) {
        const std::span<const int> atoms = waters.atoms(i);
        add(atoms[0], atoms[1], waters.parametersOf(i)[0]);
        add(atoms[0], atoms[2], waters.parametersOf(i)[0]);
        add(atoms[1], atoms[2], waters.parametersOf(i)[1]);
    }
    return list;
}

CoupledSets::CoupledSets(const ConstraintList& list, int atomCount) : sorted_(list.mobile.size()), starts_{0} {
    std::vector<int> parents(atomCount);
    std::iota(parents.begin(), parents.end(), 0);
    const auto rootOf = [&](int atom) {
        while (parents[atom] != atom) atom = parents[atom] = parents[parents[atom]];
        return atom;
    };
    for (const DistanceConstraint& constraint : list.mobile) {
        const int root = rootOf(constraint.from);
        parents[rootOf(constraint.to)] = root;
    }

    std::vector<int> setOfRoot(atomCount, -1);
    for (const DistanceConstraint& constraint : list.mobile) {
        int& set = setOfRoot[rootOf(constraint.from)];
        if (set < 0) {
            set = count();
            starts_.push_back(0);
        }
        ++starts_[set + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<int> next = starts_;
    for (const DistanceConstraint& constraint : list.mobile)
        sorted_[next[setOfRoot[rootOf(constraint.from)]]++] = constraint;
}

}  // namespace wavemd::md
