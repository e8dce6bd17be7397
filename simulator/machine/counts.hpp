#pragma once

#include <array>
#include <cstdint>

namespace simulator {

/// Those from `vector` on work on the active lanes.
enum class Unit : std::uint8_t {
    scalar,
    scalarMemory,
    branch,
    wait,
    barrier,
    hint,
    vector,
    packed,  // two operations in one instruction
    transcendental,
    doublePrecision,
    global,
    flat,
    scratch,
    local,
};
inline constexpr std::array unitNames{"scalar", "scalar_memory",  "branch", "wait",   "barrier", "hint",    "vector",
                                      "packed", "transcendental", "double", "global", "flat",    "scratch", "lds"};

/// The work of one launch. Instructions count once for each wave, and bytes once for each lane.
struct Counts {
    std::array<std::uint64_t, unitNames.size()> instructions{};
    std::uint64_t bytesRead = 0, bytesWritten = 0, localBytes = 0, scratchBytes = 0;
    std::uint64_t atomics = 0, localAtomics = 0, compareAndSwaps = 0;  // lanes
    std::uint64_t transactions = 0, atomicTransactions = 0;            // lines of 64 bytes that an instruction touches
    std::uint64_t earlyWaits = 0;  // for device memory, soon after the access was issued
};

}  // namespace simulator
