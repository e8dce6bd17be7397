#pragma once

#include "md/forces/pairs/pair_kernel.hpp"
#include "md/neighbours/cpu_list.hpp"

namespace wavemd::md {

inline bool hasEwaldFit(const PairParameters& parameters) { return parameters.fit.forceOverR.below(0.F) != 0; }

/// A stretch of clusters for one thread.
struct PairChunk {
    const PairArguments* arguments;
    PairWork work;
    int first, end;
    Float4* forces;  // the thread's own, for all slots
};

/// Prunes the clusters that are due, and adds their forces to the thread's; it writes their totals if the work has any.
void addPairChunk(const PairChunk& chunk);

}  // namespace wavemd::md
