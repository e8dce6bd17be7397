#include "gpu/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "base/error.hpp"
#include "gpu/kernels.hpp"
#include "gpu/replay.hpp"

namespace wavemd::gpu {
namespace {

/// Complete before main() starts, and constant from then on.
Kernel*& lastRegistered() {
    static Kernel* last = nullptr;
    return last;
}

Kernel*& lastMutant() {
    static Kernel* last = nullptr;
    return last;
}

std::size_t threadsOf(const Grid& grid, const Kernel& kernel, int waveSize) {
    switch (grid.unit) {
        case Grid::Unit::waves: return grid.count * waveSize;
        case Grid::Unit::blocks: return grid.count * kernel.blockSize;
        default: return grid.count;
    }
}

}  // namespace

Launch planLaunch(const Runtime& runtime, const Kernel& kernel, const Grid& grid, const void* arguments) {
    const DeviceProperties& device = runtime.properties;
    const std::size_t threads = threadsOf(grid, kernel, device.waveSize);
    if (threads > static_cast<std::size_t>(std::numeric_limits<int>::max() - kernel.blockSize)) {
        throw Error(fmt::format("Kernel {} cannot run {} threads.", kernel.name, threads));
    }
    const std::size_t sharedBytes = kernel.sharedBytes + grid.dynamicSharedBytes;
    if (sharedBytes > device.sharedBytesPerBlock) {
        throw Error(fmt::format("Kernel {} needs {} bytes of shared memory, but {} has {}.", kernel.name, sharedBytes,
                                device.name, device.sharedBytesPerBlock));
    }
    const auto index = static_cast<std::size_t>(kernel.index);
    const int items = static_cast<int>(threads);
    return {.kernel = &kernel,
            .arguments = arguments,
            .blocks = kernel.blocksFor(items),
            .extent = {items, static_cast<int>(grid.dynamicSharedBytes)},
            .safeBuild = index < runtime.usesSafeBuild.size() && runtime.usesSafeBuild[index]};
}

namespace detail {

void enlist(Kernel& kernel) {
    kernel.next = lastRegistered();
    kernel.index = kernel.next != nullptr ? kernel.next->index + 1 : 0;
    lastRegistered() = &kernel;
}

/// scripts/mutate-kernels points the registrations of a changed kernel source here, in place of enlist().
void enlistMutant(Kernel& kernel) {
    kernel.next = lastMutant();
    lastMutant() = &kernel;
}

[[noreturn]] void reportSecondBody(const char* first, const char* second) {
    fmt::print(stderr, "Kernels {} and {} take the same type of arguments.\n", first, second);
    std::abort();
}

void launchKernel(Stream& stream, const Kernel* kernel, const Grid& grid, const void* arguments, std::size_t bytes) {
    if (kernel == nullptr || kernel->name == nullptr) {
        throw Error(fmt::format("No kernel is registered for this block of {} bytes of arguments.", bytes));
    }
    if (grid.count == 0) return;
    const Runtime& runtime = stream.device().runtime();
    const Launch launch = planLaunch(runtime, *kernel, grid, arguments);
    if (runtime.hook && !stream.isInConvoy()) {  // a convoy calls the hook when it sends the launch
        runtime.hook->launch(stream, launch);
    } else if (runtime.replay != nullptr) {
        runtime.replay->noteLaunch(stream, launch);
    } else {
        stream.queue().launch(launch);
    }
}

}  // namespace detail

std::vector<const Kernel*> allKernels() {
    std::vector<const Kernel*> kernels;
    for (const Kernel* kernel = lastRegistered(); kernel != nullptr; kernel = kernel->next) {
        if (kernel->name != nullptr) kernels.push_back(kernel);
    }
    std::sort(kernels.begin(), kernels.end(),
              [](const Kernel* a, const Kernel* b) { return std::strcmp(a->name, b->name) < 0; });
    return kernels;
}

const Kernel* mutantOf(const Kernel& kernel) {
    const Kernel* mutant = lastMutant();
    while (mutant != nullptr && std::strcmp(mutant->name, kernel.name) != 0) mutant = mutant->next;
    return mutant;
}

void expectFullDevice(Device& device) { device.runtime().allowsEarlyStarts = false; }

void roundAlikeInBatches(Device& device) { device.runtime().roundsAlikeInBatches = true; }

void useSafeBuild(Device& device, std::string_view kernel) {
    const std::vector<const Kernel*> kernels = allKernels();
    const auto found = std::find_if(kernels.begin(), kernels.end(), [&](const Kernel* k) { return k->name == kernel; });
    if (found == kernels.end()) throw Error(fmt::format("There is no kernel named {}.", kernel));
    if (device.properties().kind == DeviceKind::gpu && (*found)->safeBuild == nullptr) {
        throw Error(fmt::format("Kernel {} has no safe build; build with -DWAVEMD_SAFE_KERNELS=ON.", kernel));
    }
    std::vector<bool>& safe = device.runtime().usesSafeBuild;
    safe.resize(lastRegistered()->index + 1);
    safe[(*found)->index] = true;
}

}  // namespace wavemd::gpu
