#pragma once

// An instruction as LLVM's disassembler prints it, taken apart.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/wave.hpp"

namespace simulator {

/// A bit field of a register.
struct Field {
    std::uint8_t shift = 0;
    std::uint8_t width = 32;
};

struct Operand {
    enum class Kind : std::uint8_t { off, scalar, vector, integer, real, literal };

    Kind kind = Kind::off;  // off also stands for null
    bool negated = false, absolute = false, signExtends = false;
    bool isLoaded = false;  // by this instruction, which the scoreboard then checks
    Field field;
    Registers registers;
    std::uint64_t constant = 0;  // of a real, the bits of a double

    static Operand of(Registers registers) {
        return {.kind = registers.first < reg::firstVector ? Kind::scalar : Kind::vector, .registers = registers};
    }

    /// Gives a constant the bits that it has as an operand of this type.
    void expand(int bytes, bool isFloat, bool isSigned);
    /// Of anything but a vector register.
    Scalar read(const Wave& wave) const { return kind == Kind::scalar ? wave.read(registers) : Scalar{constant}; }
};

struct Statement {
    std::string name;
    std::vector<Operand> operands;
    std::map<std::string, std::string, std::less<>> modifiers;  // offset:8, vmcnt(0), glc

    explicit Statement(std::string_view text);

    /// Each of these removes a modifier. One that is left in the end is unknown.
    std::optional<std::string> take(std::string_view modifier);
    int takeNumber(std::string_view modifier, int otherwise);
    /// Of a list such as op_sel:[0,1], with the first entry in bit 0.
    unsigned takeBits(std::string_view modifier, unsigned otherwise);

    void requireOperands(std::size_t count) const;
};

}  // namespace simulator
