#pragma once

#include "gpu/buffer.hpp"
#include "gpu/launch.hpp"
#include "gpu/sum.hpp"

namespace wavemd::md {

struct ClearSums {
    gpu::DeviceSpan<gpu::Sum> sums;
};

/// gpu::clear() as a kernel, which a graph can hold.
inline void clearSums(gpu::Stream& stream, gpu::DeviceSpan<gpu::Sum> sums) {
    gpu::launch(stream, gpu::items(sums.size()), ClearSums{sums});
}

}  // namespace wavemd::md
