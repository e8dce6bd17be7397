#pragma once

#include <cmath>

#include "base/qualifiers.hpp"

namespace wavemd::gpu {

/// For formulas that kernels share with host code. On a GPU, that of a normal float is one instruction, good to 2 ulp.
WAVEMD_HOST_DEVICE float inverseSqrt(float x) {
#if defined(__CUDA_ARCH__)
    return rsqrtf(x);
#elif defined(__HIP_DEVICE_COMPILE__)
    return __builtin_amdgcn_rsqf(x);
#else
    return 1 / std::sqrt(x);
#endif
}

WAVEMD_HOST_DEVICE double inverseSqrt(double x) { return 1 / std::sqrt(x); }

}  // namespace wavemd::gpu
