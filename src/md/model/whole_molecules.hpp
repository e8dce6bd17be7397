#pragma once

#include <span>
#include <vector>

#include "base/vector.hpp"
#include "md/model/topology.hpp"

namespace wavemd::md {

/// An atom, and its neighbour on the way to the first atom of its molecule; that one has the parent -1.
struct Branch {
    int atom, parent;
};

/// All atoms, each after its parent. Interactions between molecules join nothing.
std::vector<Branch> moleculeTrees(const Topology& topology);

/// Moves atoms by box vectors so that no molecule is broken across the boundary. The first atom of each stays where it
/// is. A system with periodic molecules is left as it is.
void makeMoleculesWhole(const Topology& topology, const Tensor& box, int periodicAxes, std::span<Float3> x);

/// In e nm.
Double3 dipoleOfWholeMolecules(const Topology& topology, const Tensor& box, int periodicAxes, std::vector<Float3> x,
                               const Lambdas& lambdas = {});

}  // namespace wavemd::md
