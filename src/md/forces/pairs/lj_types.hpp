#pragma once

#include <vector>

#include "md/model/topology.hpp"

namespace wavemd::md {

/// The LJ types that atoms use, with equal ones merged. Type 0 has no LJ interaction with any other, and the
/// rest follow from the commonest on. Perturbed atoms have type 0.
struct LjTypes {
    explicit LjTypes(const Topology& topology);

    int count = 1;
    std::vector<int> ofAtom;
    std::vector<LennardJones> table;  // at i count + j

    const LennardJones& withItself(int type) const { return table[type * count + type]; }
};

}  // namespace wavemd::md
