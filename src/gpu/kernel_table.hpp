#pragma once

#include <cstddef>

#include "gpu/launch.hpp"

namespace wavemd::gpu {

struct HostThread;

/// What a kernel learns about its launch, besides its arguments.
struct LaunchExtent {
    int items;
    int dynamicSharedBytes;
};

/// One simulation's part of a launch that serves several. It is laid out as the parameters of an ordinary launch are.
template <class Arguments>
struct LaunchPart {
    Arguments arguments;
    LaunchExtent extent;
};

inline constexpr int mostLaunchParts = 16;

/// Each compilation of a kernel source fills in its part, before main() starts.
struct Kernel {
    const char* name;
    int index;  // counts from 0, in the order of registration
    int blockSize;
    std::size_t argumentBytes;
    std::size_t partBytes;  // of a LaunchPart
    std::size_t sharedBytes;

    void (*runItems)(const void* arguments, int first, int last);        // item kernels, on the host
    void (*runThread)(const HostThread& thread, const void* arguments);  // kernels that need the emulator's fibers
    void (*runTwin)(const void* arguments);
    const void* fastBuild;  // entry points on the GPU
    const void* safeBuild;
    const void* fastBuildForParts;
    bool startsEarly;

    Kernel* next;

    /// Where a LaunchPart has its extent.
    std::size_t extentAt() const {
        return (argumentBytes + alignof(LaunchExtent) - 1) / alignof(LaunchExtent) * alignof(LaunchExtent);
    }
    int blocksFor(int items) const { return (items + blockSize - 1) / blockSize; }
};

namespace detail {

/// The totals of an item kernel are rounded once for each run of this many items, whatever the number of threads.
inline constexpr int itemsPerChunk = 128;

void enlist(Kernel& kernel);

template <class Arguments>
Kernel& kernelEntry() {
    static Kernel kernel{};
    if (kernelFor<Arguments> == nullptr) {
        kernelFor<Arguments> = &kernel;
        kernel.argumentBytes = sizeof(Arguments);
        kernel.partBytes = sizeof(LaunchPart<Arguments>);
        enlist(kernel);
    }
    return kernel;
}

}  // namespace detail
}  // namespace wavemd::gpu
