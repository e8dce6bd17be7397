#pragma once

#include "md/forces/pairs/pair_kernel.hpp"
#include "md/neighbours/cpu_list.hpp"

namespace wavemd::md {

/// A stretch of clusters for one thread.
struct PairChunk {
    const PairArguments* arguments;
    PairTask task;
    int first, end;
    Float4* forces;  // the thread's own, for all slots
};

/// Prunes the clusters that are due, and adds their forces to the thread's; it writes their totals if the task has any.
void addPairChunk(const PairChunk& chunk);

}  // namespace wavemd::md
