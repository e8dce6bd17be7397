#include <numeric>

#include "gpu/kernel.hpp"
#include "gpu/scan_kernels.hpp"

namespace wavemd::gpu {
namespace {

void sumTilesOnCpu(const SumTiles& a) {
    for (std::size_t tile = 0; tile < a.totals.size(); ++tile) {
        const int* first = &a.counts[tile * ScanTile::size];
        a.totals[tile] = std::accumulate(first, first + ScanTile::size, 0);
    }
}

void scanTilesOnCpu(const ScanTiles& a) {
    int total = 0;
    for (std::size_t i = 0; i < a.counts.size(); ++i) {
        const int count = a.counts[i];
        a.offsets[i] = total;
        total += count;
    }
    a.offsets[a.counts.size()] = total;
}

const CpuTwin<SumTiles> sumTilesTwin(&sumTilesOnCpu);
const CpuTwin<ScanTiles> scanTilesTwin(&scanTilesOnCpu);

}  // namespace
}  // namespace wavemd::gpu
