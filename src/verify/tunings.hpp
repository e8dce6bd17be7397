#pragma once

#include <cstdint>
#include <string>

#include "gpu/tuning.hpp"

// What wavemd bench -tune has found, in a file beside the verdict of the same node, GPU, driver and binary.
namespace wavemd::verify {

/// Empty if there is no place for verdicts.
std::string tuningPath(const gpu::Device& device);

/// It takes the place of a choice for as many atoms. Throws an Error if the file cannot be written.
void storeTuning(const gpu::Device& device, std::int64_t atoms, const gpu::Tuning& tuning);

/// Gives the device the choice for the nearest number of atoms, if that is within a factor of 2. Returns a line that
/// says so, or why the file is of no use, or nothing.
std::string applyTuning(gpu::Device& device, std::int64_t atoms);

/// Such as "graphs, a single stream".
std::string describe(const gpu::Tuning& tuning);

}  // namespace wavemd::verify
