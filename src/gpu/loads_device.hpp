#pragma once

#include <array>

#include "gpu/kernel.hpp"

namespace wavemd::gpu {

/// Calls use(i, load(i)) for i = first, first + step, ... below end, with several loads in flight.
template <class Load, class Use>
WAVEMD_DEVICE void loadInBatches(int first, int end, int step, Load load, Use use) {
    constexpr int batch = 8;
    WAVEMD_NO_UNROLL
    for (; first < end; first += batch * step) {
        std::array<decltype(load(0)), batch> loaded{};
        WAVEMD_UNROLL
        for (int k = 0; k < batch; ++k) {
            if (first + k * step < end) loaded[k] = load(first + k * step);
        }
        WAVEMD_UNROLL
        for (int k = 0; k < batch; ++k) {
            if (first + k * step < end) use(first + k * step, loaded[k]);
        }
    }
}

}  // namespace wavemd::gpu
