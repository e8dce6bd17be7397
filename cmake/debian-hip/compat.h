#pragma once

// The barriers and fences of HIP 5.2.3 call a function that the device libraries of ROCm 6.4 no longer have.

#include <hip/hip_runtime.h>

#define WAVEMD_FENCE(scope)                                                              \
    (order == __memory_order_acquire   ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope) \
     : order == __memory_order_release ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope) \
                                       : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope))

extern "C" __device__ inline void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order,
                                                           __memory_scope scope) {
    if (scope == __memory_scope_work_group) {
        WAVEMD_FENCE("workgroup");
    } else if (scope == __memory_scope_device) {
        WAVEMD_FENCE("agent");
    } else {
        WAVEMD_FENCE("");
    }
}
