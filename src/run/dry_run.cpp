#include "run/dry_run.hpp"

#include <malloc.h>

#include "gpu/runtime.hpp"
#include "modules/assembly.hpp"
#include "run/device_guard.hpp"

namespace wavemd::run {
namespace {

struct SkippedLaunches final : gpu::LaunchHook {
    void launch(gpu::Stream& /*stream*/, const gpu::Launch& /*launch*/) override {}
};

double heapBytes() {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

}  // namespace

MemoryNeed rehearse(Job job, const Options& options) {
    job.input.otherFiles.erase("plumed");  // PLUMED opens its files as it reads its input
    gpu::Device device(gpu::DeviceKind::emulator64);
    device.runtime().hook = std::make_unique<SkippedLaunches>();
    const modules::Assembly assembly(
        &device, job.input,
        {.summation = summationOf(options, nullptr),
         .forces = {.searchInterval = options.searchInterval, .everyStepSearches = job.isRerun()},
         .state = job.restart ? &job.restart->state : nullptr,
         .saved = job.restart ? &job.restart->modules : nullptr,
         .inEnsemble = !options.directories.empty()});
    const auto onDevice = static_cast<double>(device.runtime().bytesInUse());
    return {onDevice, std::max(heapBytes() - onDevice, 0.)};
}

}  // namespace wavemd::run
