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

/// Each compilation of a kernel source fills in its part, before main() starts.
struct Kernel {
    const char* name;
    int index;  // counts from 0, in the order of registration
    int blockSize;
    std::size_t argumentBytes;
    std::size_t sharedBytes;

    void (*runItems)(const void* arguments, int first, int last);        // item kernels, on the host
    void (*runThread)(const HostThread& thread, const void* arguments);  // kernels that need the emulator's fibers
    void (*runTwin)(const void* arguments);
    const void* fastBuild;  // entry points on the GPU
    const void* safeBuild;
    bool startsEarly;

    Kernel* next;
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
        enlist(kernel);
    }
    return kernel;
}

}  // namespace detail
}  // namespace wavemd::gpu
