#pragma once

#include <span>

#include "base/vector.hpp"
#include "md/model/topology.hpp"

namespace wavemd::md {

/// Moves atoms by box vectors so that no molecule is broken across the boundary. The first atom of each stays where it
/// is. A system with periodic molecules is left as it is.
void makeMoleculesWhole(const Topology& topology, const Tensor& box, int periodicAxes, std::span<Float3> x);

}  // namespace wavemd::md
