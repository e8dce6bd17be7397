#include "run/dry_run.hpp"

#include <malloc.h>

#include "gpu/runtime.hpp"
#include "run/run.hpp"

namespace wavemd::run {

MemoryNeed rehearse(Job job, const Options& options) {
    job.input.otherFiles.erase("plumed");  // PLUMED opens its files as it reads its input
    const Backend backend = openBackend({.name = "cpu", .threads = options.backend.threads}, comm::Ranks::alone());
    const std::unique_ptr<modules::Assembly> assembly = assemble(job, options, backend);
    // Only a search tells the size of the pair list.
    const md::Configuration& start = job.restart ? job.restart->state.configuration : job.input.system.start;
    assembly->simulation().evaluate(job.firstStep, start.x, start.box);
    const auto onDevice = static_cast<double>(backend.device->runtime().bytesInUse());
    const struct mallinfo2 heap = mallinfo2();
    return {onDevice, std::max(static_cast<double>(heap.uordblks + heap.hblkhd) - onDevice, 0.)};
}

}  // namespace wavemd::run
