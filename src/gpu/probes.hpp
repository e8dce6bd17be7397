#pragma once

#include <cstdint>

#include "base/vector.hpp"
#include "gpu/buffer.hpp"
#include "gpu/sum.hpp"

// Kernels that use one kind of primitive each, for the tests and the node checks.
namespace wavemd::gpu::probes {

/// Total 0 gets each term, total 1 their count, and total 2, which does not exist, nothing.
struct AddUp {
    DeviceSpan<const double> terms;
    DeviceSpan<Sum> totals;
};

struct WaveResults {
    std::uint64_t ballot;
    double wide;
    int shuffled, crossed, shifted, sum, scan, oddBelow;
};

struct WaveOperations {
    DeviceSpan<const int> values;
    DeviceSpan<WaveResults> results;
};

struct Counters {
    Float4 vector;
    std::int64_t wide;
    int count, highest, winner, wins;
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

/// Adds 1 to the target, `rounds` times in a row. Drills make overruns, faults and hangs of it.
struct Poke {
    DeviceSpan<int> target;
    int rounds;
};

}  // namespace wavemd::gpu::probes
