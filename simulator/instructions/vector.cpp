// Turns the statements of the vector unit into operations.

#include <algorithm>

#include "instructions/instruction.hpp"
#include "instructions/vector_operation.hpp"

namespace simulator {
namespace {

using Surroundings = VectorOperation::Surroundings;

const VectorOpcode& opcodeNamed(const std::string& name) {
    static const VectorOpcodes table = [] {
        VectorOpcodes opcodes;
        addIntegerOpcodes(opcodes);
        addFloatOpcodes(opcodes);
        return opcodes;
    }();
    const VectorOpcode* opcode = table.find(name);
    if (opcode == nullptr) fail("the opcode is unknown");
    return *opcode;
}

/// From an SDWA selector.
void takeField(Statement& statement, const std::string& modifier, Operand& operand) {
    static const std::map<std::string, Field> fields{{"BYTE_0", {0, 8}},  {"BYTE_1", {8, 8}},  {"BYTE_2", {16, 8}},
                                                     {"BYTE_3", {24, 8}}, {"WORD_0", {0, 16}}, {"WORD_1", {16, 16}},
                                                     {"DWORD", {0, 32}}};
    if (const std::optional<std::string> selector = statement.take(modifier)) operand.field = fields.at(*selector);
}

/// The parts of registers that the operands stand for.
void takeFields(Statement& statement, const Card& card, VectorOperation& operation) {
    constexpr Field upperHalf{16, 16};
    const int count = statement.name == "v_bitop3_b16" ? 3 : operation.opcode.sourceCount;
    const unsigned halves = statement.takeBits("op_sel", 0);
    // The older 16-bit opcodes of gfx9 clear the other half.
    const bool keepsOtherHalf = card.generation > 9 || statement.name == "v_mad_u16" ||
                                statement.name == "v_bitop3_b16" || statement.name == "v_add_i16" ||
                                statement.name == "v_sub_i16";
    if (operation.opcode.result.bytes == 2 && keepsOtherHalf) {
        if (operation.result.field.width == 32)
            operation.result.field = (halves >> count & 1) != 0 ? upperHalf : Field{0, 16};
        operation.surroundings = Surroundings::kept;
    }
    for (int i = 0; i < count; ++i) {
        if ((halves >> i & 1) != 0) operation.sources[i].field = upperHalf;
        takeField(statement, fmt::format("src{}_sel", i), operation.sources[i]);
    }
    takeField(statement, "dst_sel", operation.result);
    const std::string unused = statement.take("dst_unused").value_or("");
    if (unused == "UNUSED_SEXT") operation.surroundings = Surroundings::signExtended;
    if (unused == "UNUSED_PRESERVE") operation.surroundings = Surroundings::kept;
}

VectorOperation::Denormals denormalsOf(const std::string& name, const VectorOpcode& opcode) {
    using enum VectorOperation::Denormals;
    if (opcode.unit == Unit::transcendental || (name.starts_with("v_ma") && name.ends_with("_f32") && name[4] != 'x'))
        return flushed;
    if (name.starts_with("v_div_scale") || name.starts_with("v_div_fmas")) return kept;
    if (name == "v_cvt_f32_f64" || name == "v_cvt_f64_f32") return byMode;
    if (opcode.unit == Unit::doublePrecision) return kept;
    return opcode.sources[0].isFloat ? byMode : unaffected;
}

/// The last source of some opcodes is not printed.
Operand implicitSource(Statement& statement, const Card& card, const VectorOperation& operation) {
    const std::string& name = statement.name;
    if (name.starts_with("v_mbcnt_")) return {.constant = name.starts_with("v_mbcnt_hi") ? 1U : 0U};
    if (name.starts_with("v_bitop3_")) {
        return {.kind = Operand::Kind::integer, .constant = static_cast<Word>(statement.takeNumber("bitop3", 0))};
    }
    if (name.starts_with("v_fmac_") || name.starts_with("v_mac_")) return operation.result;
    if (operation.opcode.sources[operation.opcode.sourceCount - 1].bytes != 0) statement.requireOperands(0);
    return statement.operands.emplace_back(Operand::of({reg::vcc, card.waveSize() / 32}));
}

/// Gives opcodes that differ only in where their operands lie one name.
void normaliseName(Statement& statement, VectorOperation& operation) {
    std::string& name = statement.name;
    replacePart(name, "v_dual_", "v_");
    replacePart(name, "_nc_", "_");
    operation.writesExec = replacePart(name, "v_cmpx_", "v_cmp_");
    if (name == "v_movrels_b32" || name == "v_movreld_b32") operation.indexedOperands = name == "v_movrels_b32" ? 1 : 8;
    if (operation.indexedOperands != 0 || name.starts_with("v_accvgpr_")) name = "v_mov_b32";
}

VectorOperation operationOf(Statement& statement, const Card& card) {
    VectorOperation operation;
    normaliseName(statement, operation);
    const std::string& name = statement.name;
    operation.opcode = opcodeNamed(name);
    if (operation.opcode.result.isFloat) {
        operation.clamps = statement.take("clamp").has_value();
        operation.factor =
            static_cast<float>(statement.takeNumber("mul", 1)) / static_cast<float>(statement.takeNumber("div", 1));
    } else if (statement.take("clamp")) {
        operation.opcode = opcodeNamed(name + "_clamp");
    }
    const VectorOpcode& opcode = operation.opcode;
    operation.selects = name.starts_with("v_cndmask_");
    operation.denormals = denormalsOf(name, opcode);

    std::size_t next = 0;
    if (opcode.result.bytes > 0) operation.result = statement.operands.at(next++);
    if (opcode.writesBit && !(operation.writesExec && card.generation > 9))
        operation.bits = statement.operands.at(next++).registers;
    for (int i = 0; i < opcode.sourceCount; ++i, ++next) {
        const bool isPrinted = next < statement.operands.size();
        if (!isPrinted && i + 1 < opcode.sourceCount) statement.requireOperands(next + 1);
        Operand& source = operation.sources[i] =
            isPrinted ? statement.operands[next] : implicitSource(statement, card, operation);
        if (isPrinted && source.kind == Operand::Kind::off) source.kind = Operand::Kind::integer;  // null reads as 0
        const ValueType type = opcode.sources[i];
        source.expand(type.bytes == 0 ? 8 : type.bytes, type.isFloat, type.isSigned);
    }
    if (next < statement.operands.size()) statement.requireOperands(next);
    takeFields(statement, card, operation);
    return operation;
}

/// One word of an operand of two.
Operand wordOf(Operand operand, unsigned word, bool isDouble) {
    if (operand.registers.count > 0) {
        operand.registers = {operand.registers.first + static_cast<int>(word), 1};
        return operand;
    }
    if (isDouble || operand.kind == Operand::Kind::real) operand.expand(isDouble ? 8 : 4, false, false);
    operand.constant >>= 32 * word;
    return operand;
}

/// The operations on the lower and the upper words of a packed instruction.
std::array<VectorOperation, 2> halvesOf(Statement& statement, const Card& card) {
    const bool movesDouble = statement.name == "v_mov_b64";
    const bool movesPair = statement.name == "v_pk_mov_b32";  // one word from each source
    const std::array words{statement.takeBits("op_sel", 0), statement.takeBits("op_sel_hi", ~0U)};
    const std::array signs{statement.takeBits("neg_lo", 0), statement.takeBits("neg_hi", 0)};
    std::array<VectorOperation, 2> halves;
    for (unsigned half = 0; half < 2; ++half) {
        Statement single = statement;
        single.name = movesDouble || movesPair ? "v_mov_b32" : "v_" + statement.name.substr(std::size("v_pk"));
        single.operands = {wordOf(statement.operands.at(0), half, false)};
        for (unsigned i = 0; i + 1 < statement.operands.size(); ++i) {
            if (movesPair && i != half) continue;
            single.operands.push_back(
                wordOf(statement.operands[i + 1], words[movesPair ? 0 : half] >> i & 1, movesDouble));
            single.operands.back().negated = (signs[half] >> i & 1) != 0;
        }
        halves[half] = operationOf(single, card);
        if (half == 1) statement.modifiers = single.modifiers;
    }
    return halves;
}

}  // namespace

Meaning vectorMeaning(std::span<Statement> statements, const Card& card) {
    Statement& first = statements.front();
    const bool isPacked = first.name == "v_mov_b64" || (first.name.starts_with("v_pk_") && first.name.ends_with("32"));
    if (statements.size() == 1 && !isPacked) {
        const VectorOperation operation = operationOf(first, card);
        return {operation.opcode.unit, [operation](Wave& wave) { operation.execute(wave); }};
    }
    const auto both =
        isPacked ? halvesOf(first, card) : std::array{operationOf(first, card), operationOf(statements[1], card)};
    return {Unit::packed, [both](Wave& wave) { both[0].executeWith(both[1], wave); }};
}

}  // namespace simulator
