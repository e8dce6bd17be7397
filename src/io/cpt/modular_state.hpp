#pragma once

#include "io/cpt.hpp"
#include "io/xdr.hpp"

namespace wavemd::io::cpt {

/// Writes the tree from which GROMACS's modular simulator, which runs md-vv, takes its state.
void writeModularState(XdrWriter& out, const Checkpoint& state, const md::Settings& settings);

}  // namespace wavemd::io::cpt
