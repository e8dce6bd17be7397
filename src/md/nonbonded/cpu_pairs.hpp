#pragma once

#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "md/nonbonded/cpu_list.hpp"
#include "md/nonbonded/pair_kernel.hpp"

namespace wavemd::md {

/// One thread's forces on all slots. They are zeros between uses, and only blocks that it touches take up memory.
class ThreadForces {
public:
    static constexpr int slotsPerBlock = 32;
    static constexpr int blocksPerLock = 64;

    void cover(std::size_t slots);
    Float4* forces() { return forces_.get(); }
    std::uint8_t* touchedBlocks() { return touched_.data(); }

    /// Adds them to the shared forces, and clears them.
    void moveTo(const AtomsView& atoms, std::vector<std::mutex>& locks);

private:
    std::unique_ptr<Float4, decltype(&std::free)> forces_{nullptr, &std::free};
    std::vector<std::uint8_t> touched_;
};

inline bool hasEwaldFit(const PairParameters& parameters) { return parameters.fit.forceOverR.below(0.F) != 0; }

/// A stretch of clusters for one thread.
struct PairChunk {
    const PairArguments* arguments;
    PairForm form;
    bool totals;
    int first, end;
    ThreadForces* forces;
};

/// Prunes the clusters that are due, and adds their forces to the thread's and their totals to the atoms'.
void addPairChunk(const PairChunk& chunk);

}  // namespace wavemd::md
