#pragma once

// WAVEMD_HOST_DEVICE marks a formula that any code may call. WAVEMD_DEVICE marks code that only kernels call.
#if defined(__CUDACC__) || defined(__HIP__)
#define WAVEMD_GPU_COMPILER 1
#define WAVEMD_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#define WAVEMD_DEVICE __attribute__((device, always_inline)) inline
#else
#define WAVEMD_HOST_DEVICE inline
#define WAVEMD_DEVICE inline
#endif

#if defined(WAVEMD_GPU_COMPILER) && !defined(WAVEMD_SAFE_BUILD)
#define WAVEMD_UNROLL _Pragma("unroll")
#define WAVEMD_NO_UNROLL _Pragma("unroll 1")
#else
#define WAVEMD_UNROLL
#define WAVEMD_NO_UNROLL
#endif
