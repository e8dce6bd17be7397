#pragma once

#include "gpu/buffer.hpp"
#include "gpu/sum.hpp"

namespace wavemd::gpu::probes {

/// Multiplies by filterFactor(). The totals are the number of calls and the sum of factor times squared magnitude.
struct Filter {
    DeviceSpan<Sum> totals;
};

/// It differs between k and -k, and between the axes.
WAVEMD_HOST_DEVICE float filterFactor(int kx, int ky, int kz) {
    return 0.5F + static_cast<float>((3 * kx + 5 * ky + 7 * kz) % 16) / 16;
}

}  // namespace wavemd::gpu::probes
