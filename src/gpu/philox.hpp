#pragma once

// Random123's Philox and Threefry generators in their portable form, callable from the host and from any kernel.

#include "base/qualifiers.hpp"

#define R123_USE_SSE 0
#define R123_USE_PHILOX_64BIT 0
#ifdef WAVEMD_GPU_COMPILER
#define R123_CUDA_DEVICE __attribute__((host, device))
#endif
#include <Random123/philox.h>
#include <Random123/threefry.h>
