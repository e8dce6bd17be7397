#pragma once

#include <cmath>
#include <type_traits>

#include "base/qualifiers.hpp"

// What differs between GPUs and decides the shape of a hot loop.
namespace wavemd::gpu {

/// Whether atomicAdd() on a Float4 is one instruction. Elsewhere, x, y and z are best added by adjacent lanes.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
inline constexpr bool addsFloatVectors = true;
#else
inline constexpr bool addsFloatVectors = false;
#endif

/// Whether a few instructions under a condition cost no more than without it.
#ifdef __CUDACC__
inline constexpr bool hasPredicates = true;
#else
inline constexpr bool hasPredicates = false;
#endif

/// One instruction on a GPU, good to 2 ulp.
WAVEMD_HOST_DEVICE float fastExp2(float x) {
#ifdef __HIP_DEVICE_COMPILE__
    return __builtin_amdgcn_exp2f(x);
#else
    return ::exp2f(x);
#endif
}

/// Makes AMD's compiler finish a value here, and wait here for what it was loaded from. It would otherwise put that off
/// until after the next branch, at the cost of registers and of waiting for all later loads and atomics too.
template <class T>
WAVEMD_DEVICE void settle([[maybe_unused]] T& value) {
#ifdef __HIP_DEVICE_COMPILE__
    using Word = std::conditional_t<alignof(T) >= 8, float __attribute__((ext_vector_type(2))), float>;
    static_assert(sizeof(T) % sizeof(Word) == 0);
    Word words[sizeof(T) / sizeof(Word)];
    __builtin_memcpy(words, &value, sizeof(T));
    _Pragma("unroll") for (Word& word : words) asm volatile("" : "+v"(word));
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
#endif
}

template <class... T>
WAVEMD_DEVICE void settle(T&... values) {
    (settle(values), ...);
}

/// AMD's compiler moves no instruction across this.
WAVEMD_DEVICE void keepOrder() {
#ifdef __HIP_DEVICE_COMPILE__
    __builtin_amdgcn_sched_barrier(0);
#endif
}

}  // namespace wavemd::gpu
