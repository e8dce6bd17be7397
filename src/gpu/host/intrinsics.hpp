#pragma once

// Wave operations and atomics for the host build of a kernel. Include gpu/kernel.hpp instead.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "gpu/host/thread.hpp"

#define WAVEMD_BUILD host_build
#define WAVEMD_OUT_OF_LINE_ON_HOST [[gnu::noinline]]

namespace wavemd::gpu {
inline namespace WAVEMD_BUILD {

class Thread {
public:
    explicit Thread(const HostThread& thread) : block_(thread.block), inBlock_(thread.inBlock) {}

    int waveSize() const { return block_->waveSize; }
    int lane() const { return inBlock_ & (waveSize() - 1); }
    int inBlock() const { return inBlock_; }
    int blockSize() const { return block_->size; }
    int block() const { return block_->index; }
    int blockCount() const { return block_->count; }
    int global() const { return block() * blockSize() + inBlock_; }
    int waveInBlock() const { return inBlock_ / waveSize(); }
    int wave() const { return global() / waveSize(); }
    LaneMask lanesBelow() const { return (LaneMask{1} << lane()) - 1; }

    template <class T>
    SharedSpan<T> dynamicShared() const {
        return detail::SpanAccess::make<Space::shared>(static_cast<T*>(block_->dynamicShared),
                                                       block_->extent.dynamicSharedBytes / sizeof(T));
    }

    void syncBlock(SourceLine where = SourceLine::here()) const { detail::meetBlock(*block_->emulator, where); }
    void syncWave(SourceLine where = SourceLine::here()) const { detail::meetWave(*block_->emulator, where, nullptr); }

    LaneMask ballot(bool vote, SourceLine where = SourceLine::here()) const {
        return exchange(vote ? LaneMask{1} << lane() : 0, 0, where, &sum<LaneMask>);
    }
    bool any(bool vote, SourceLine where = SourceLine::here()) const { return ballot(vote, where) != 0; }

    template <class T>
    T shuffle(T value, int fromLane, SourceLine where = SourceLine::here()) const {
        return exchange(value, fromLane, where);
    }
    template <class T>
    T shuffleXor(T value, int mask, SourceLine where = SourceLine::here()) const {
        return exchange(value, lane() ^ mask, where);
    }
    /// The first `delta` lanes keep their own value.
    template <class T>
    T shuffleUp(T value, int delta, SourceLine where = SourceLine::here()) const {
        return exchange(value, lane() >= delta ? lane() - delta : lane(), where);
    }

    template <class T>
    T waveSum(T value, SourceLine where = SourceLine::here()) const {
        return exchange(value, 0, where, &sum<T>);
    }
    int waveInclusiveScan(int value, SourceLine where = SourceLine::here()) const {
        return exchange(value, lane(), where, &scan);
    }

    /// A shuffle in which all lanes name the same one. On a GPU the result then needs no register in each lane.
    template <class T>
    T broadcast(T value, int fromLane, SourceLine where = SourceLine::here()) const {
        return shuffle(value, fromLane, where);
    }
    /// Tells the compiler that all lanes hold the same value. The emulator checks it.
    int uniform(int value, SourceLine where = SourceLine::here()) const {
        if (exchange(value, 0, where) != value) detail::reportNotUniform(where);
        return value;
    }

private:
    template <class T>
    static T load(const LaneValue& from) {
        T value;
        std::memcpy(static_cast<void*>(&value), &from, sizeof(T));
        return value;
    }
    template <class T>
    static void store(LaneValue& to, const T& value) {
        static_assert(sizeof(T) <= sizeof(LaneValue));
        std::memcpy(&to, &value, sizeof(T));
    }

    /// Pairs the lanes as a GPU's butterfly does, so that sums round alike.
    template <class T>
    static void sum(LaneValue* values, int count) {
        for (int half = count / 2; half > 0; half /= 2) {
            for (int i = 0; i < half; ++i)
                store(values[i], static_cast<T>(load<T>(values[i]) + load<T>(values[i + half])));
        }
    }
    static void scan(LaneValue* values, int count) {
        for (int i = 1; i < count; ++i) store(values[i], load<int>(values[i - 1]) + load<int>(values[i]));
    }

    template <class T>
    T exchange(T value, int fromLane, SourceLine where, detail::CombineLanes combine = nullptr) const {
        LaneValue* values = block_->exchange;
        store(values[lane()], value);
        detail::meetWave(*block_->emulator, where, combine);
        return load<T>(values[fromLane & (waveSize() - 1)]);
    }

    const HostBlock* block_;
    int inBlock_;
};

/// Replaces `target` by change(target) in one step, and returns the old value.
template <class T, class Change>
T atomicChange(T& target, Change change) {
    T old;
    __atomic_load(&target, &old, __ATOMIC_RELAXED);
    T changed = change(old);
    if (detail::runsAlone) {
        target = changed;
        return old;
    }
    while (!__atomic_compare_exchange(&target, &old, &changed, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        changed = change(old);
    }
    return old;
}

template <class T>
    requires std::is_arithmetic_v<T>
T atomicAdd(T& target, std::type_identity_t<T> term) {
    if constexpr (std::is_integral_v<T>) {
        using Bits = std::make_unsigned_t<T>;  // wraps round, as a GPU does
        return atomicChange(target, [term](T old) { return static_cast<T>(Bits(old) + Bits(term)); });
    } else {
        return atomicChange(target, [term](T old) { return old + term; });
    }
}

/// The target is in global memory.
inline void atomicAdd(Float4& target, const Float3& term) {
    atomicAdd(target.x, term.x);
    atomicAdd(target.y, term.y);
    atomicAdd(target.z, term.z);
}

template <class T>
T atomicMax(T& target, std::type_identity_t<T> value) {
    return atomicChange(target, [value](T old) { return old < value ? value : old; });
}
template <class T>
T atomicOr(T& target, std::type_identity_t<T> bits) {
    return atomicChange(target, [bits](T old) { return old | bits; });
}
template <class T>
T atomicCompareExchange(T& target, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
    return atomicChange(target, [expected, value](T old) { return old == expected ? value : old; });
}

template <class T>
T loadHere(T value) {
    return value;
}

template <class Arguments>
const Arguments& loadedAtOnce(const Arguments& arguments) {
    return arguments;
}

inline void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

template <class Mask>
int popcount(Mask mask) {
    return __builtin_popcountll(static_cast<std::make_unsigned_t<Mask>>(mask));
}

inline float fastDivide(float a, float b) { return a / b; }

template <class To, class From>
To bitCast(const From& from) {
    return __builtin_bit_cast(To, from);
}

}  // namespace WAVEMD_BUILD
}  // namespace wavemd::gpu
