// Kernels that use memory and cooperate, and kernels that each break one rule.

#include "probes.hpp"

#include <hip/hip_runtime.h>

#include <map>

namespace simulator::tests {
namespace {

std::map<std::string_view, const void*>& probes() {
    static std::map<std::string_view, const void*> kernels;
    return kernels;
}

#define PROBE(name)                                                                         \
    __global__ __launch_bounds__(256) void name(unsigned* values);                          \
    const void* const name##Entry = probes()[#name] = reinterpret_cast<const void*>(&name); \
    __global__ __launch_bounds__(256) void name([[maybe_unused]] unsigned* values)

#ifdef __GFX9__
#define GLOBAL_LOAD "global_load_dword"
#define SCALAR_LOAD "s_load_dword"
#define LOCAL_LOAD "ds_read_b32"
#define LOCAL_STORE "ds_write_b32"
#else
#define GLOBAL_LOAD "global_load_b32"
#define SCALAR_LOAD "s_load_b32"
#define LOCAL_LOAD "ds_load_b32"
#define LOCAL_STORE "ds_store_b32"
#endif

#if defined(__gfx942__) || defined(__gfx950__) || defined(__gfx9_4_generic__)
#define END_OF_FENCE "buffer_inv sc1"
#elif defined(__GFX9__)
#define END_OF_FENCE "buffer_wbinvl1_vol"
#else
#define END_OF_FENCE "buffer_gl1_inv"
#endif

__device__ unsigned undefinedValue() {
    unsigned value;
    asm volatile("" : "={v20}"(value));
    return value;
}

PROBE(increment) { ++values[blockIdx.x * blockDim.x + threadIdx.x]; }

PROBE(takeTickets) {
    if (threadIdx.x % 32 == 0) values[1 + atomicAdd(values, 1)] = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
}

/// Each atomic, on a word of device memory and on one of the LDS. The results of the LDS follow the others.
PROBE(combine) {
    __shared__ __align__(8) unsigned local[12];
    const unsigned i = threadIdx.x;
    if (i < 12) local[i] = 0;
    __syncthreads();
    const auto combineIn = [&](unsigned* words) {
        atomicAdd(reinterpret_cast<unsigned long long*>(words), 0x8000'0001ULL);
        atomicAdd(reinterpret_cast<double*>(words + 2), 0.5);
        atomicAdd(reinterpret_cast<float*>(words + 4), 0.25F);
        atomicSub(words + 5, i);
        atomicMax(words + 6, i == 9 ? ~0U : i);
        atomicMin(reinterpret_cast<int*>(words + 7), 7 - static_cast<int>(i));
        atomicOr(words + 8, 1U << i % 20);
        atomicXor(words + 9, i * i);
        if (atomicCAS(words + 10, 0, 42) == 0) atomicExch(words + 11, 43);
    };
    combineIn(values);
    combineIn(local);
    __syncthreads();
    if (i < 12) values[12 + i] = local[i];
}

/// Reverses the bytes of a block's words through the LDS, by way of a flat address.
PROBE(reverseBytes) {
    extern __shared__ signed char bytes[];
    signed char* flat = bytes;
    asm("" : "+v"(flat));
    reinterpret_cast<unsigned*>(bytes)[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    for (unsigned k = threadIdx.x; k < 4 * blockDim.x; k += blockDim.x)
        reinterpret_cast<signed char*>(values)[k] = flat[4 * blockDim.x - 1 - k];
}

/// Gives each lane the value of the next, plus the number of odd values below it, plus 1000 times that of lane 3.
PROBE(crossLanes) {
    const unsigned value = values[threadIdx.x];
    const unsigned long long odd = __ballot(value % 2);
    values[threadIdx.x] = __builtin_amdgcn_ds_bpermute(4 * (threadIdx.x + 1), value) +
                          __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0)) +
                          1000 * __builtin_amdgcn_readlane(value, 3);
}

PROBE(lacksBarrier) {
    __shared__ volatile unsigned local[256];
    local[threadIdx.x] = 0;
    __syncthreads();
    local[threadIdx.x] = 1;
    values[blockIdx.x * blockDim.x + threadIdx.x] = local[255 - threadIdx.x];
}

PROBE(unknownOpcode) { asm volatile("v_mqsad_pk_u16_u8 v[0:1], v[2:3], v4, v[6:7]"); }
PROBE(unknownModifier) { asm volatile("v_mov_b32_dpp v0, v0 row_mirror row_mask:0xf bank_mask:0xf"); }
PROBE(missingRegister) { asm volatile("v_mov_b32 v200, 0"); }
PROBE(readsPastTheEnd) { values[0] = values[threadIdx.x + 1]; }

PROBE(writesPastTheLds) {
    extern __shared__ volatile unsigned local[];
    local[threadIdx.x + 1] = 0;
}

PROBE(lacksVectorWait) {
    unsigned first, second;
    asm volatile(GLOBAL_LOAD " %0, %2, off\n" GLOBAL_LOAD
                             " %1, %2, off\n s_waitcnt vmcnt(1)\n v_mov_b32 %0, %0\n v_not_b32 %1, %1"
                 : "=&v"(first), "=&v"(second)
                 : "v"(values));
}

/// Scalar loads return in any order, so a wait that allows one to be outstanding says nothing of the first.
PROBE(lacksScalarWait) {
    unsigned first, second;
    asm volatile(SCALAR_LOAD " %0, %2, 0\n" SCALAR_LOAD " %1, %2, 0\n s_waitcnt lgkmcnt(1)\n s_not_b32 %0, %0"
                 : "=&s"(first), "=&s"(second)
                 : "s"(values));
}

PROBE(lacksLdsWait) {
    unsigned value;
    asm volatile(LOCAL_LOAD " %0, %1\n s_waitcnt vmcnt(0)\n v_not_b32 %0, %0" : "=&v"(value) : "v"(0));
}

PROBE(lacksWaitAtFence) {
    unsigned value;
    asm volatile(GLOBAL_LOAD " %0, %1, off\n" END_OF_FENCE : "=&v"(value) : "v"(values));
}

PROBE(lacksWaitAtBarrier) { asm volatile(LOCAL_STORE " %0, %0\n s_barrier" ::"v"(0)); }
PROBE(storesUndefined) { values[threadIdx.x] = threadIdx.x == 5 ? 3 * undefinedValue() + 1 : 0; }

PROBE(storesUndefinedLds) {
    extern __shared__ volatile unsigned local[];
    values[threadIdx.x] = local[threadIdx.x];
}

PROBE(branchesOnUndefined) {
    if (undefinedValue() > threadIdx.x) atomicAdd(values, threadIdx.x);
}

PROBE(discardsUndefined) {
    const unsigned value = undefinedValue();
    values[threadIdx.x] = values[threadIdx.x] == 0 ? 7 : value;
}

PROBE(splitsAtBarriers) {
    if (__builtin_amdgcn_readfirstlane(threadIdx.x) == 0) {
        asm volatile("s_barrier\n s_nop 0");
    } else {
        asm volatile("s_barrier\n s_nop 1");
    }
}

PROBE(neverReachesBarrier) {
    while (__builtin_amdgcn_readfirstlane(threadIdx.x) == 0) asm volatile("s_nop 0");
    __syncthreads();
}

}  // namespace

const void* probe(std::string_view name) { return probes().at(name); }

}  // namespace simulator::tests
