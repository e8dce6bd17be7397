#pragma once

#include "md/neighbours/pair_list.hpp"

namespace wavemd::md {

/// The most floats that a SIMD register holds: scratch arrays are this much longer than their contents.
inline constexpr int mostLanes = 16;

/// The cpu device's pruneCluster().
void pruneOnCpu(const AtomsView& atoms, const PairListView& list, int cluster, float radius);

}  // namespace wavemd::md
