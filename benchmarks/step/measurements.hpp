#pragma once

#include "gpu/device.hpp"
#include "md/model/system.hpp"

// What step_benchmark can measure. Each prints one line.
namespace wavemd::benchmarks {

/// The time of each stage of the forces when it has the device to itself.
void timeStages(gpu::Device& device, const md::System& system);

/// The time and device memory of whole steps, for each atom.
void timeSteps(gpu::Device& device, const md::System& system);

/// The error of the forces that a run really uses, beside the error that the input asks for.
/// Returns whether it is at most 1.1 times that.
bool checkAccuracy(gpu::Device& device, const md::System& system);

}  // namespace wavemd::benchmarks
