#include "gpu/kernel.hpp"
#include "pull/stages_device.hpp"

namespace wavemd::pull {
namespace {

template <class Pass>
void sumAndFinishOnCpu(const Pass& a) {
    constexpr int fewestChunksForThreads = 32;
    const int count = static_cast<int>(a.chunks.size());
#pragma omp parallel for if (count >= fewestChunksForThreads)
    for (int index = 0; index < count; ++index) {
        const Chunk chunk = a.chunks[index];
        const SiteSums<double> sums = sumChunk(a, chunk, 0, 1);
        for (int sum = 0; sum < sumCount(a.view.tables.sites[chunk.site].kind); ++sum) {
            addToSite(a.view, chunk.site, sum, sums[sum]);
        }
    }
    finish(a, teamFor(a, 0, 1, [] {}));
}

const gpu::CpuTwin<LocateSites> locateSitesTwin(&sumAndFinishOnCpu<LocateSites>);
const gpu::CpuTwin<ConstrainSites> constrainSitesTwin(&sumAndFinishOnCpu<ConstrainSites>);

}  // namespace
}  // namespace wavemd::pull
