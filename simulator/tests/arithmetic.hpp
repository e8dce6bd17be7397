#pragma once

// Small functions that the GPU compiler turns into instructions, and the host evaluates too. The compiler's idea of an
// instruction owes nothing to the simulator's, so the two agree only if the simulator is right.

#include <cstdint>
#include <span>

namespace simulator::tests {

using Bits = std::uint64_t;

struct Formula {
    /// The type of the operands and of the result, which lie in the low bits.
    enum class Type : std::uint8_t { integers, floats, doubles };

    const char* text;
    Type type;
    int ulps;  // that the two math libraries may differ by
    Bits (*onHost)(Bits a, Bits b, Bits c);
};

std::span<const Formula> formulas();

/// Takes the number of a formula, and four device arrays of Bits: a, b, c and the results. Odd blocks leave out each
/// lane whose a is odd.
const void* formulaKernel();

/// The first of the formulas, and a kernel that evaluates them for one element in each block.
std::span<const Formula> scalarFormulas();
const void* scalarFormulaKernel();

}  // namespace simulator::tests
