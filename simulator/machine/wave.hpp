#pragma once

#include <xmmintrin.h>

#include <bit>
#include <map>
#include <utility>

#include "machine/counts.hpp"
#include "machine/scoreboard.hpp"

namespace simulator {

/// The base address in the buffer descriptor of scratch, and what a wave must add to it.
inline constexpr Address scratchBase = 0x7700'0000'0000;
inline constexpr Word scratchWaveOffset = 0x4'0000;

/// Makes the host's arithmetic treat denormals as zero, or not.
inline void flushDenormals(bool flush) {
    constexpr unsigned flushBits = 0x8040;
    static thread_local bool flushing [[gnu::tls_model("initial-exec")]] = false;
    if (flush == flushing) return;
    flushing = flush;
    _mm_setcsr(flush ? _mm_getcsr() | flushBits : _mm_getcsr() & ~flushBits);
}

template <class Action>
void forEachLane(Mask lanes, const Action& action) {
    for (; lanes != 0; lanes &= lanes - 1) action(std::countr_zero(lanes));
}

struct Wave {
    enum class State : std::uint8_t { running, atBarrier, ended };

    State state;
    int size;
    Address next;  // while an instruction executes, the one after it
    std::uint64_t executed;
    Word mode;             // the MODE register: bits 4 and 5 keep the denormals of floats
    Word indexedOperands;  // from s_set_gpr_idx_on: a bit for each of three sources, and one for the result

    DeviceMemory* memory;
    Counts* counts;
    bool countsTransactions;
    ShadowedMemory* local;
    ShadowedMemory scratch;  // lane after lane
    Scoreboard scoreboard;
    bool hasUnfinishedStores;  // which only gfx11 counts on their own, and must finish for the block to see them

    std::array<Word, reg::firstVector> scalars, undefinedBits;
    std::array<Mask, reg::count> undefinedLanes;
    std::map<std::pair<int, int>, Word> spilledUndefinedBits;  // of partly defined scalars, by vector register and lane
    std::array<Lanes, reg::count - reg::firstVector> vectors;

    Lanes& vector(int number) { return vectors[number - reg::firstVector]; }
    Mask exec() const {
        return size == 32 ? scalars[reg::exec] : scalars[reg::exec] | Mask{scalars[reg::exec + 1]} << 32;
    }
    /// A register that holds a bit for each lane.
    Registers laneMask(int first) const { return {first, size / 32}; }

    Scalar read(Registers from) const {
        Scalar value{scalars[from.first], undefinedBits[from.first]};
        if (from.count > 1) {
            value.bits |= std::uint64_t{scalars[from.first + 1]} << 32;
            value.undefined |= std::uint64_t{undefinedBits[from.first + 1]} << 32;
        }
        return value;
    }

    void write(Registers to, Scalar value) {
        for (int i = 0; i < to.count; ++i) {
            scalars[to.first + i] = static_cast<Word>(value.bits >> 32 * i);
            undefinedBits[to.first + i] = static_cast<Word>(value.undefined >> 32 * i);
        }
        if (to.first / 2 == reg::exec / 2 && read(laneMask(reg::exec)).undefined != 0) {
            fail("an undefined value decides which lanes run");
        }
    }

    std::uint64_t readDefined(Registers from, const char* use) const {
        const Scalar value = read(from);
        if (value.undefined != 0) fail("{} is undefined, and {}", reg::name(from.first), use);
        return value.bits;
    }

    void requireDefined(Registers vectorRegisters, Mask lanes, const char* use) const {
        for (int number = vectorRegisters.first; number < vectorRegisters.first + vectorRegisters.count; ++number) {
            if (const Mask undefined = undefinedLanes[number] & lanes; undefined != 0) {
                fail("{} is undefined in lane {}, and {}", reg::name(number), std::countr_zero(undefined), use);
            }
        }
    }

    void markUndefined(int number, Mask written, Mask undefined) {
        undefinedLanes[number] = (undefinedLanes[number] & ~written) | (undefined & written);
    }
};

}  // namespace simulator
