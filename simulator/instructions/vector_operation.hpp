#pragma once

#include "instructions/statement.hpp"
#include "instructions/vector_opcode.hpp"

namespace simulator {

/// One opcode with its operands and modifiers. A packed or dual instruction has two.
struct VectorOperation {
    /// What becomes of the bits around the result's field.
    enum class Surroundings : std::uint8_t { cleared, signExtended, kept };
    enum class Denormals : std::uint8_t { unaffected, byMode, kept, flushed };

    VectorOpcode opcode;
    std::array<Operand, 4> sources;  // one that is off is half of the mask of the lanes below; `constant` says which
    Operand result;
    Registers bits;  // where the mask goes
    bool writesExec = false;
    bool selects = false;  // each lane reads only the source that its bit picks
    bool clamps = false;
    float factor = 1;
    Surroundings surroundings = Surroundings::cleared;
    Denormals denormals = Denormals::unaffected;
    Word indexedOperands = 0;  // those to whose registers m0 is added, as in Wave

    void execute(Wave& wave) const;
    /// Both read their sources before either writes.
    void executeWith(const VectorOperation& other, Wave& wave) const;
};

}  // namespace simulator
