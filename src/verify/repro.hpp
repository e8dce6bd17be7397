#pragma once

#include <string>

#include "gpu/runtime.hpp"

// The launches of one failing kernel as files, for a compiler's vendor.
namespace wavemd::verify {

inline constexpr int mostRecordedLaunches = 8;

/// Writes the shape, the arguments, the buffers, and what the host compiler's build makes of them.
void recordBefore(const std::string& folder, int number, gpu::Stream& stream, gpu::Stream& emulator,
                  const gpu::Launch& launch);
/// Writes what the device made of the buffers.
void recordAfter(const std::string& folder, int number, gpu::Stream& stream, const gpu::Launch& launch);

/// Makes the folder, with a copy of this program and a README.txt that ends in `report`.
void startRepro(const std::string& folder, const std::string& kernel, const std::string& report);

}  // namespace wavemd::verify
