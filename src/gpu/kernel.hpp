#pragma once

// What a kernel source sees. A kernel is a plain struct of arguments, which host code passes to gpu::launch(), and a
// body in a *.kernel.cpp file. That file holds device code only: the host compiler builds it for the emulator and the
// cpu device, and the GPU compiler builds it twice, fast and safe. docs/kernels.md has examples.
//
//   struct Body {                      // in an anonymous namespace
//       using Arguments = ...;
//       static constexpr int blockSize = 128;              // optional; a multiple of 64
//       static constexpr int blocksPerMultiprocessor = 6;  // optional; caps the registers on NVIDIA
//       static constexpr bool startsEarly = true;          // optional; for a chain of short kernels: on sm_90 the
//                                                          // blocks of each wait on the GPU while the one before runs
//
//       // Independent items, which the cpu device runs as an OpenMP loop:
//       static WAVEMD_DEVICE void run(int item, const Arguments&);
//       // Items with totals; also needs sumCount, `Sum& sumAt(const Arguments&, int k)` and, if not float, SumValue:
//       static WAVEMD_DEVICE void run(int item, const Arguments&, std::array<SumValue, sumCount>& sums);
//       // Waves and blocks that cooperate, with an optional `struct Shared` that is not initialised:
//       static WAVEMD_DEVICE void run(const Thread&, const Arguments&, Shared&);
//   };
//   const gpu::Registration<Body> registration("stage.kernel");
//
// Every lane of a wave must reach a wave operation, and every wave that has not returned must reach syncBlock().

#ifndef WAVEMD_KERNEL_SOURCE
#error "Only *.kernel.cpp and *.cpu.cpp files may include gpu/kernel.hpp."
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/vector.hpp"
#include "gpu/buffer.hpp"
#include "gpu/inverse_sqrt.hpp"
#include "gpu/kernel_table.hpp"
#include "gpu/sum.hpp"
#include "gpu/wave_sizes.hpp"

namespace wavemd::gpu {

struct OnlyKernelsMayTouchDeviceMemory {};

using LaneMask = std::uint64_t;

}  // namespace wavemd::gpu

#ifdef WAVEMD_GPU_COMPILER
#include "gpu/vendor/intrinsics.hpp"
#else
#include "gpu/host/intrinsics.hpp"
#endif

namespace wavemd::gpu {
inline namespace WAVEMD_BUILD {

template <class T>
WAVEMD_DEVICE T* rawPointer(const DeviceSpan<T>& span) {
    return detail::SpanAccess::pointer(span);
}

WAVEMD_DEVICE void addTo(Sum& sum, double term) {
    if (!(std::abs(term) < Sum::largestTerm)) {
        atomicAdd(sum.invalidTerms, std::int64_t{1});
        return;
    }
    const double coarse = std::rint(term * (1 / Sum::coarseUnit));
    const double fine = std::rint((term - coarse * Sum::coarseUnit) * (1 / Sum::fineUnit));
    if (coarse != 0) atomicAdd(sum.coarse, static_cast<std::int64_t>(coarse));
    if (fine != 0) atomicAdd(sum.fine, static_cast<std::int64_t>(fine));
    if (std::abs(term) >= 1) return;
    const double finest = std::rint((term - fine * Sum::fineUnit) * (1 / Sum::finestUnit));
    if (finest != 0) atomicAdd(sum.finest, static_cast<std::int64_t>(finest));
}

/// Shared memory for addAcrossBlock().
template <int Count, int BlockSize>
using BlockSums = std::array<std::array<double, Count>, BlockSize / minWaveSize>;

/// Reduces each term over the block, in a fixed order, and adds total k to Body::sumAt(arguments, k) unless it is 0.
template <class Body, class Value, std::size_t Count, std::size_t Waves>
WAVEMD_DEVICE void addAcrossBlock(const Thread& thread, const typename Body::Arguments& arguments,
                                  const std::array<Value, Count>& terms,
                                  std::array<std::array<double, Count>, Waves>& ofWave) {
    WAVEMD_UNROLL
    for (std::size_t k = 0; k < Count; ++k) {
        const Value total = thread.any(terms[k] != 0) ? thread.waveSum(terms[k]) : Value{};
        if (thread.lane() == 0) ofWave[thread.waveInBlock()][k] = total;
    }
    thread.syncBlock();
    for (int k = thread.inBlock(); k < static_cast<int>(Count); k += thread.blockSize()) {
        double total = 0;
        for (int wave = 0; wave < thread.blockSize() / thread.waveSize(); ++wave) total += ofWave[wave][k];
        if (total != 0) addTo(Body::sumAt(arguments, k), total);
    }
}

/// Adds a tensor's elements, by rows, to nine of an item's sums.
template <std::size_t Count>
WAVEMD_DEVICE void addElements(std::array<float, Count>& sums, const Mat3<float>& tensor, int first = 0) {
    WAVEMD_UNROLL
    for (int k = 0; k < 9; ++k) sums[first + k] += tensor[k / 3][k % 3];
}

template <class Body>
struct SumValueOf {
    using Type = float;
};
template <class Body>
    requires requires { typename Body::SumValue; }
struct SumValueOf<Body> {
    using Type = typename Body::SumValue;
};

template <class Body>
using SumsOf = std::array<typename SumValueOf<Body>::Type, Body::sumCount>;

template <class Body>
concept HasShared = requires { typename Body::Shared; };
template <class Body>
concept HasSums = requires { Body::sumCount; };
template <class Body>
concept HasBlockSize = requires { Body::blockSize; };
template <class Body>
concept HasRegisterCap = requires { Body::blocksPerMultiprocessor; };

template <class... Rest>
std::true_type takesItem(void (*)(int, Rest...));
template <class... Rest>
std::false_type takesItem(void (*)(const Thread&, Rest...));

/// A body's options, with their defaults.
template <class Body>
struct BodyTraits {
    static constexpr bool isItemKernel = decltype(takesItem(&Body::run))::value;

    static constexpr int blockSize() {
        if constexpr (HasBlockSize<Body>) {
            static_assert(Body::blockSize % maxWaveSize == 0);
            return Body::blockSize;
        } else {
            return 128;
        }
    }

    static constexpr int blocksPerMultiprocessor() {
        if constexpr (HasRegisterCap<Body>) {
            return Body::blocksPerMultiprocessor;
        } else {
            return 0;
        }
    }

    static constexpr std::size_t sharedBytes() {
        if constexpr (isItemKernel && HasSums<Body>) {
            return sizeof(BlockSums<Body::sumCount, blockSize()>);
        } else if constexpr (HasShared<Body>) {
            return sizeof(typename Body::Shared);
        } else {
            return 0;
        }
    }
};

/// The host compiles a body once, for both the emulator and the cpu device.
template <class Body>
WAVEMD_OUT_OF_LINE_ON_HOST void runItemWithSums(int item, const typename Body::Arguments& arguments,
                                                SumsOf<Body>& sums) {
    Body::run(item, arguments, sums);
}

/// One thread of any kind of kernel.
template <class Body>
WAVEMD_DEVICE void runThread(const Thread& thread, const typename Body::Arguments& arguments,
                             [[maybe_unused]] int items, [[maybe_unused]] void* shared) {
    using Traits = BodyTraits<Body>;
    if constexpr (Traits::isItemKernel && HasSums<Body>) {
        SumsOf<Body> sums{};
        if (thread.global() < items) runItemWithSums<Body>(thread.global(), arguments, sums);
        addAcrossBlock<Body>(thread, arguments, sums,
                             *static_cast<BlockSums<Body::sumCount, Traits::blockSize()>*>(shared));
    } else if constexpr (Traits::isItemKernel) {
        if (thread.global() < items) Body::run(thread.global(), arguments);
    } else if constexpr (HasShared<Body>) {
        Body::run(thread, arguments, *static_cast<typename Body::Shared*>(shared));
    } else {
        Body::run(thread, arguments);
    }
}

}  // namespace WAVEMD_BUILD
}  // namespace wavemd::gpu

#ifdef WAVEMD_GPU_COMPILER
#include "gpu/vendor/registration.hpp"
#else
#include "gpu/host/registration.hpp"
#endif
