#pragma once

// Must come before any header of Highway. A twin is built for AVX-512, AVX2, NEON and plain code, and the processor
// picks one at run time. Vectors without a fixed size cannot be members of a class, so SVE and RVV are left out.
#define HWY_DISABLED_TARGETS \
    (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// A formula becomes SIMD code only where it is inlined into a twin, and clang's HWY_FLATTEN reaches just one call deep.
#include "gpu/host/unrolled.hpp"
#ifdef __clang__
#undef WAVEMD_HOST_DEVICE
#define WAVEMD_HOST_DEVICE __attribute__((always_inline)) inline
#undef WAVEMD_DEVICE
#define WAVEMD_DEVICE WAVEMD_HOST_DEVICE
#endif
