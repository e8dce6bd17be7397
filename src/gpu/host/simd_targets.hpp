#pragma once

// Must come before any header of Highway. A twin is built for AVX-512, AVX2, NEON and plain code, and the processor
// picks one at run time. Vectors without a fixed size cannot be members of a class, so SVE and RVV are left out.
#define HWY_DISABLED_TARGETS \
    (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
