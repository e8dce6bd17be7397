#pragma once

// The kernels of this binary as a whole: their list, their builds and their times.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/launch.hpp"

namespace wavemd::gpu {

/// Every kernel that can be launched, by name.
std::vector<const Kernel*> allKernels();

/// In a binary from scripts/mutate-kernels, the build of this kernel from changed source. Otherwise null.
const Kernel* mutantOf(const Kernel& kernel);

/// Makes this device run the build of one kernel that has low optimisation and no unrolling. Throws an Error if there
/// is no such kernel or build.
void useSafeBuild(Device& device, std::string_view kernel);

/// Tells the device that its work fills it. Kernels then no longer start early, since their waiting blocks would take
/// the places of working ones.
void expectFullDevice(Device& device);

/// Makes a simulation round in the same way alone and in a batch. It keeps the shapes that suit it alone, and takes the
/// entry points of shared launches, in which a compiler may fuse other products.
void roundAlikeInBatches(Device& device);

struct KernelTime {
    std::string name;
    std::int64_t calls{};
    double seconds{};
};

/// From now on each launch is timed, from zero. On a GPU that takes two events a launch, which slows a short step.
void startKernelTiming(Device& device);

/// Waits for the device. The longest total comes first; the list is empty unless timing was started.
std::vector<KernelTime> kernelTimes(Device& device);

/// A table with a line for each kernel.
std::string formatKernelTimes(const std::vector<KernelTime>& times);

}  // namespace wavemd::gpu
