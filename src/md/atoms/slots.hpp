#pragma once

#include <algorithm>

namespace wavemd::md {

/// Slots come in clusters of this many.
inline constexpr int clusterSize = 8;

/// A list entry has 25 bits for its slot.
inline constexpr int slotBits = 25;

/// Unused slots lie this far out along each axis, in nm, so that every cut-off test fails for them.
inline constexpr float farAway = 1e5F;

/// The sort cuts the box into at most this many columns. Each ends in a cluster that may not be full.
constexpr int mostColumns(int atoms) { return std::max(64, atoms / 32); }

constexpr int mostClusters(int atoms, int columns) { return (atoms + (clusterSize - 1) * columns) / clusterSize; }

/// Room for any sort, and for one more cluster, which pads the pair list.
constexpr int slotCapacity(int atoms) { return clusterSize * (mostClusters(atoms, mostColumns(atoms)) + 1); }

}  // namespace wavemd::md
