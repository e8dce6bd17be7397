#pragma once

#include <cstdint>

#include "gpu/buffer.hpp"
#include "gpu/sum.hpp"
#include "gpu/vector.hpp"

namespace wavemd::gpu::probes {

struct Square {
    DeviceSpan<int> values;
};

/// Total 0 gets each term, total 1 their count, and total 2, which does not exist, nothing.
struct AddUp {
    DeviceSpan<const double> terms;
    DeviceSpan<Sum> totals;
};

struct WaveResults {
    std::uint64_t ballot;
    double wide;
    int shuffled, crossed, shifted, sum, lowest, highest, scan, oddBelow, firstOdd;
};

struct WaveOperations {
    DeviceSpan<const int> values;
    DeviceSpan<WaveResults> results;
};

struct Counters {
    Float4 vector;
    std::int64_t wide;
    int count, lowest, highest, winner, wins;
    unsigned bits;
    float real;
};

struct Atomics {
    DeviceSpan<Counters> counters;
    DeviceSpan<int> tickets;
};

/// Reverses each block's part of `values`, which is as long as its dynamic shared memory.
struct Reverse {
    DeviceSpan<int> values;
    bool withBarrier;
};

enum class Mistake : std::uint8_t { barrierInBranch, shuffleInBranch, twoBarriers, notUniform, index, staleShared };

struct Misbehave {
    Mistake mistake;
    DeviceSpan<float> values;
};

}  // namespace wavemd::gpu::probes
