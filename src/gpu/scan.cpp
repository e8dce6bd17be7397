#include "gpu/scan.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "gpu/launch.hpp"
#include "gpu/scan_kernels.hpp"

namespace wavemd::gpu {

Scan::Scan(Device& device, std::size_t capacity) : blockTotals_(device, capacity / ScanTile::size) {}

void Scan::run(Stream& stream, DeviceSpan<const int> counts, DeviceSpan<int> offsets) {
    const std::size_t fullTiles = counts.size() / ScanTile::size;
    if (offsets.size() != counts.size() + 1 || fullTiles > blockTotals_.size()) {
        throw Error(fmt::format("A scan of {} counts into {} offsets does not fit.", counts.size(), offsets.size()));
    }
    const DeviceSpan<int> totals = blockTotals_.span().subspan(0, fullTiles);
    launch(stream, blocks(fullTiles), SumTiles{counts, totals});
    launch(stream, blocks(fullTiles + 1), ScanTiles{counts, totals, offsets});
}

}  // namespace wavemd::gpu
