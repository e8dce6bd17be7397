#include "instructions/instruction.hpp"

namespace simulator {
namespace {

Meaning meaningOf(std::span<Statement> statements, const Card& card) {
    Statement& first = statements.front();
    Meaning meaning = controlMeaning(first, card);
    if (!meaning.execute) meaning = crossLaneMeaning(first);
    if (!meaning.execute) meaning = memoryMeaning(first, card);
    if (!meaning.execute)
        meaning = first.name.starts_with("v_") ? vectorMeaning(statements, card) : scalarMeaning(first);
    if (!meaning.execute) fail("the opcode is unknown");
    return meaning;
}

}  // namespace

Instruction interpret(std::string_view text, const Card& card) {
    const std::size_t join = text.find("::");
    std::vector<Statement> statements{Statement(text.substr(0, join))};
    if (join != std::string_view::npos) statements.emplace_back(text.substr(join + 2));
    for (Statement& statement : statements) {
        for (const char* encoding : {"_dpp", "_e32", "_e64", "_sdwa"}) dropSuffix(statement.name, encoding);
    }
    Instruction instruction{meaningOf(statements, card)};
    for (const Statement& statement : statements) {
        if (!statement.modifiers.empty()) fail("the modifier {} is unknown", statement.modifiers.begin()->first);
        for (const Operand& operand : statement.operands) {
            for (int i = 0; i < operand.registers.count && !operand.isLoaded; ++i) {
                instruction.registers.push_back(static_cast<std::uint16_t>(operand.registers.first + i));
            }
        }
    }
    return instruction;
}

}  // namespace simulator
