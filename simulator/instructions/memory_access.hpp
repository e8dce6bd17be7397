#pragma once

#include "instructions/bits.hpp"
#include "instructions/statement.hpp"

namespace simulator {

/// A load, a store or an atomic of the active lanes.
struct MemoryAccess {
    enum class Space : std::uint8_t { global, flat, scratch, local };
    enum class Action : std::uint8_t { load, store, atomic };

    /// Most accesses have one. The LDS can take two at once.
    struct Part {
        std::int64_t offset = 0;
        Registers data;  // that are loaded, stored or combined
    };

    Space space{};
    Action action{};
    int bytes = 0;  // of a part
    bool signExtends = false;
    Field field;  // of the register, for fewer than four bytes
    bool keepsOtherHalf = false;
    Wide (*combine)(Wide old, Wide operand) = nullptr;

    Operand vectorAddress, scalarAddress;
    Registers descriptor;  // of scratch, in a buffer instruction
    std::array<Part, 2> parts;
    int partCount = 1;
    Registers expected;  // by a compare-and-swap
    Registers results;
    bool countsInOrder = false;  // as on gfx11: vmcnt leaves stores out, and flat accesses keep both counters in order

    void operator()(Wave& wave) const;
};

}  // namespace simulator
