#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace simulator {

/// What sets one target apart from the others.
struct Card {
    std::string processor;
    std::string family;    // the generic target that it also runs
    std::string features;  // as in :sramecc+:xnack-
    int computeUnits;
    std::size_t localBytes;  // the most LDS that a block may have
    int generation;          // 9 or 11
    bool unifiedRegisters;   // the accumulation registers follow the vector registers in one file

    /// Takes a target ID, such as gfx90a or gfx90a:xnack+. A generic target gives the first card of its family.
    static Card named(std::string_view target);

    int waveSize() const { return generation == 9 ? 64 : 32; }
    bool packsThreadIndices() const { return unifiedRegisters || generation == 11; }
    /// Whether ROCm would load code that was built for this target ID.
    bool runs(std::string_view target) const;
};

}  // namespace simulator
