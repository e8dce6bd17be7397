#pragma once

#include "md/model/system.hpp"

namespace wavemd::md {

/// Repeats a system along its three box vectors, one whole copy after the other, with a PME grid of the same spacing.
/// It must have no position restraints and no periodic molecules. Counts that do not rise from x to z keep the box's
/// skew within GROMACS's limits.
System tiled(const System& unit, const Int3& counts);

}  // namespace wavemd::md
