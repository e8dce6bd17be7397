#pragma once

#include <span>
#include <vector>

#include "base/vector.hpp"

namespace wavemd::md {

struct System;

/// What holds molecules together: bonds, constraints and the constructions of virtual sites.
class BondGraph {
public:
    struct Edge {
        int atom;
        float reach;  // the farthest that the two atoms get apart, in nm; it may be infinite
    };

    explicit BondGraph(const System& system);

    std::span<const Edge> edgesOf(int atom) const {
        return {edges_.data() + starts_[atom], edges_.data() + starts_[atom + 1]};
    }

private:
    std::vector<int> starts_;
    std::vector<Edge> edges_;
};

/// Under PME, the excluded pairs that no chain of bonds keeps inside the cut-off.
std::vector<Int2> looseExclusions(const System& system);

}  // namespace wavemd::md
