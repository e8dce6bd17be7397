#include "gpu/kernel.hpp"
#include "gpu/scan_kernels.hpp"

namespace wavemd::gpu {
namespace {

using WaveTotals = std::array<int, ScanTile::threads / minWaveSize>;

struct SumTilesBody {
    using Arguments = SumTiles;
    using Shared = WaveTotals;
    static constexpr int blockSize = ScanTile::threads;

    static WAVEMD_DEVICE void run(const Thread& thread, const SumTiles& a, Shared& ofWave) {
        int total = 0;
        WAVEMD_UNROLL
        for (int k = 0; k < ScanTile::perThread; ++k) {
            total += a.counts[thread.block() * ScanTile::size + k * blockSize + thread.inBlock()];
        }
        total = thread.waveSum(total);
        if (thread.lane() == 0) ofWave[thread.waveInBlock()] = total;
        thread.syncBlock();
        if (thread.inBlock() != 0) return;
        for (int wave = 1; wave < blockSize / thread.waveSize(); ++wave) total += ofWave[wave];
        a.totals[thread.block()] = total;
    }
};

struct ScanTilesBody {
    using Arguments = ScanTiles;
    using Shared = WaveTotals;
    static constexpr int blockSize = ScanTile::threads;

    static WAVEMD_DEVICE void run(const Thread& thread, const ScanTiles& a, Shared& ofWave) {
        // A wave takes consecutive rows of one element a lane.
        const int count = static_cast<int>(a.counts.size());
        const int firstOfWave = thread.wave() * thread.waveSize() * ScanTile::perThread;
        if (firstOfWave > count) return;
        std::array<int, ScanTile::perThread> values;
        WAVEMD_UNROLL
        for (int row = 0; row < ScanTile::perThread; ++row) {
            const int i = firstOfWave + row * thread.waveSize() + thread.lane();
            values[row] = i < count ? a.counts[i] : 0;
        }
        int waveTotal = 0;
        WAVEMD_UNROLL
        for (int row = 0; row < ScanTile::perThread; ++row) {
            const int inclusive = waveTotal + thread.waveInclusiveScan(values[row]);
            values[row] = inclusive - values[row];
            waveTotal = thread.shuffle(inclusive, thread.waveSize() - 1);
        }
        if (thread.lane() == 0) ofWave[thread.waveInBlock()] = waveTotal;
        thread.syncBlock();

        int before = thread.lane() < thread.waveInBlock() ? ofWave[thread.lane()] : 0;
        for (int tile = thread.lane(); tile < thread.block(); tile += thread.waveSize()) before += a.totals[tile];
        before = thread.waveSum(before);
        WAVEMD_UNROLL
        for (int row = 0; row < ScanTile::perThread; ++row) {
            const int i = firstOfWave + row * thread.waveSize() + thread.lane();
            if (i <= count) a.offsets[i] = before + values[row];
        }
    }
};

const Registration<SumTilesBody> sumTiles("scan.totals");
const Registration<ScanTilesBody> scanTiles("scan.offsets");

}  // namespace
}  // namespace wavemd::gpu
