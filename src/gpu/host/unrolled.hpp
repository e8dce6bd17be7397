#pragma once

// Makes the host compiler unroll the loops that a GPU compiler does, so that small arrays stay in registers. It costs
// build time, so only the sources that the cpu device spends its time in include it, before any other header.
#include "base/qualifiers.hpp"

#if !defined(WAVEMD_GPU_COMPILER) && defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#undef WAVEMD_UNROLL
#define WAVEMD_UNROLL _Pragma("GCC unroll 9")
#endif
