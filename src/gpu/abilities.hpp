#pragma once

#include "gpu/device.hpp"

namespace wavemd::gpu {

/// Whether an atomic addition to a float in global memory is an instruction. On AMD's cards before gfx908 and on gfx10
/// it is a loop of compare-and-swap, while that to a 64-bit integer is one instruction everywhere.
inline bool addsFloatsAtomically(const DeviceProperties& device) {
    const std::string& name = device.architecture;
    return !name.starts_with("gfx10") && (!name.starts_with("gfx90") || name == "gfx908" || name == "gfx90a");
}

}  // namespace wavemd::gpu
