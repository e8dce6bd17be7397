#pragma once

#include "gpu/buffer.hpp"

namespace wavemd::gpu {

/// One block scans one tile.
struct ScanTile {
    static constexpr int threads = 512;
    static constexpr int perThread = 16;
    static constexpr int size = threads * perThread;
};

/// The total of each tile.
struct SumTiles {
    DeviceSpan<const int> counts;
    DeviceSpan<int> totals;
};

/// Scans each tile, starting from the totals of the tiles before it.
struct ScanTiles {
    DeviceSpan<const int> counts;
    DeviceSpan<const int> totals;
    DeviceSpan<int> offsets;
};

}  // namespace wavemd::gpu
