#pragma once

// Sine and cosine of angles of a few turns, for formulas that kernels share with host code. On a GPU, std::sin and
// std::cos bring a long path for huge angles, which no check would execute. These round the angle once more instead.

#include <cmath>
#include <numbers>

#include "base/qualifiers.hpp"

namespace wavemd::gpu {

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
WAVEMD_HOST_DEVICE float sine(float angle) { return ::sinpif(angle * std::numbers::inv_pi_v<float>); }
WAVEMD_HOST_DEVICE float cosine(float angle) { return ::cospif(angle * std::numbers::inv_pi_v<float>); }
WAVEMD_HOST_DEVICE double sine(double angle) { return ::sinpi(angle * std::numbers::inv_pi); }
WAVEMD_HOST_DEVICE double cosine(double angle) { return ::cospi(angle * std::numbers::inv_pi); }
#else
template <class Real>
WAVEMD_HOST_DEVICE Real sine(Real angle) {
    return std::sin(angle);
}
template <class Real>
WAVEMD_HOST_DEVICE Real cosine(Real angle) {
    return std::cos(angle);
}
#endif

}  // namespace wavemd::gpu
