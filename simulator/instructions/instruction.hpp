#pragma once

#include <functional>
#include <span>

#include "instructions/statement.hpp"
#include "machine/card.hpp"

namespace simulator {

/// What an instruction does. It is empty if the opcode is unknown.
struct Meaning {
    Unit unit{};
    std::function<void(Wave&)> execute;
};

struct Instruction {
    Meaning meaning;
    std::vector<std::uint16_t> registers;  // that it uses, so that their loads must be complete
    int bytes = 0;
    bool reached = false;
};

/// Gives a meaning to the text of an instruction.
Instruction interpret(std::string_view text, const Card& card);

// Each of these knows one kind of instruction. It takes the modifiers that it understands, and adds implicit operands.
Meaning controlMeaning(Statement& statement, const Card& card);
Meaning scalarMeaning(Statement& statement);
Meaning crossLaneMeaning(Statement& statement);
Meaning memoryMeaning(Statement& statement, const Card& card);
/// Takes one statement, or the two of a dual instruction.
Meaning vectorMeaning(std::span<Statement> statements, const Card& card);

/// Removes the end of a name, if it is this.
inline bool dropSuffix(std::string& name, std::string_view suffix) {
    if (!name.ends_with(suffix)) return false;
    name.resize(name.size() - suffix.size());
    return true;
}

/// Replaces a part of a name, if it has that.
inline bool replacePart(std::string& name, std::string_view part, std::string_view by) {
    const std::size_t at = name.find(part);
    if (at != std::string::npos) name.replace(at, part.size(), by);
    return at != std::string::npos;
}

}  // namespace simulator
