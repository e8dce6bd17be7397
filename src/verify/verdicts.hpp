#pragma once

#include <string>
#include <vector>

#include "gpu/device.hpp"

// Stored verdicts. Each belongs to one node, GPU, driver and binary, and has a file of its own.
namespace wavemd::verify {

struct Report;

/// In $WAVEMD_VERDICTS, else in $XDG_CACHE_HOME/wavemd, else in ~/.cache/wavemd. Empty if none of them is set.
std::string verdictPath(const gpu::DeviceProperties& device, const std::string& busId);

/// Any number of nodes may do this at once. Throws an Error if the file cannot be written.
void storeAmongVerdicts(const std::string& path, const std::string& text);
void storeVerdict(const Report& report, const std::string& path);

/// Switches the device to the safe builds that its verdict names, and returns lines for the log. Throws an Error if
/// the verdict is that the device computes wrongly.
std::vector<std::string> applyVerdict(gpu::Device& device);

}  // namespace wavemd::verify
