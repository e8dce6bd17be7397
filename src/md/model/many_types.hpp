#pragma once

#include "md/model/topology.hpp"

namespace wavemd::md {

/// Makes `copies` types of each LJ type, whose wells are up to a quarter less deep, and gives them to the atoms in
/// turn.
void splitLjTypes(Topology& topology, int copies);

}  // namespace wavemd::md
