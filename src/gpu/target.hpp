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

/// Whether three waves on a SIMD leave each only 84 registers.
#if defined(__gfx906__) || defined(__gfx908__)
inline constexpr bool hasFewRegisters = true;
#else
inline constexpr bool hasFewRegisters = false;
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
    return __builtin_exp2f(x);  // one instruction, since denormals are flushed
#else
    return ::exp2f(x);
#endif
}

/// A word of device memory that nothing on this multiprocessor reads again, and that should push nothing out of its
/// cache.
template <class T>
WAVEMD_DEVICE T loadOnce(const T& word) {
    static_assert(sizeof(T) == sizeof(unsigned));
#if defined(__CUDA_ARCH__) && !defined(WAVEMD_SAFE_BUILD)
    unsigned bits;
    asm volatile("ld.global.L1::no_allocate.u32 %0, [%1];"
                 : "=r"(bits)
                 : "l"(__cvta_generic_to_global(&word))
                 : "memory");
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
#else
    return word;
#endif
}

/// span[index], by one multiplication. nvcc would mix that with the making of the span or of the index, in up to five
/// instructions.
template <class Span>
WAVEMD_DEVICE auto elementAt(const Span& span, unsigned index) -> decltype(span[0]) {
#if defined(__CUDA_ARCH__) && !defined(WAVEMD_SAFE_BUILD)
    std::size_t address;
    asm("mad.wide.u32 %0, %1, %2, %3;"
        : "=l"(address)
        : "r"(index), "n"(sizeof(span[0])), "l"(__cvta_generic_to_global(&span[0])));
    return *static_cast<decltype(&span[0])>(__cvta_global_to_generic(address));
#else
    return span[index];
#endif
}

/// Asks for the line of 128 bytes around a word of device memory to be brought into the shared cache.
template <class T>
WAVEMD_DEVICE void prefetch([[maybe_unused]] const T& word) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(&word)));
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

/// Waits here for the load of a word that nothing else reads. Otherwise the next use of its register does that, and on
/// NVIDIA's cards waits for all later loads too, in each round of a loop. The event is harmless, and cannot be dropped.
template <class T>
WAVEMD_DEVICE void awaitUnused([[maybe_unused]] T word) {
    static_assert(sizeof(T) == sizeof(unsigned));
#ifdef __CUDA_ARCH__
    unsigned bits;
    __builtin_memcpy(&bits, &word, sizeof(T));
    asm volatile("{ .reg .pred rare; setp.eq.u32 rare, %0, 0xFEDC; @rare pmevent 0; }" ::"r"(bits));
#endif
}

/// AMD's compiler moves no instruction across this.
WAVEMD_DEVICE void keepOrder() {
#ifdef __HIP_DEVICE_COMPILE__
    __builtin_amdgcn_sched_barrier(0);
#endif
}

/// Where registers are scarce, keeps later work from overlapping with that on these values.
template <class... T>
WAVEMD_DEVICE void saveRegisters([[maybe_unused]] T&... values) {
    if constexpr (hasFewRegisters) {
        settle(values...);
        keepOrder();
    }
}

}  // namespace wavemd::gpu
