// The scalar unit's arithmetic.

#include <algorithm>

#include "instructions/bits.hpp"
#include "instructions/instruction.hpp"

namespace simulator {
namespace {

/// What an opcode does with the scalar condition code. The last two leave that to its function.
enum class Condition : std::uint8_t { ignored, read, setIfNotZero, set, readAndSet };

struct ScalarOpcode {
    Wide (*function)(Wide a, Wide b, bool& scc);
    Condition condition;
    bool movesBits;  // each bit of the result stems from one bit of each source
};
using ScalarOpcodes = std::map<std::string, ScalarOpcode>;

template <class F>
Wide callWithCondition(Wide a, Wide b, bool& scc) {
    if constexpr (std::is_invocable_v<F, Wide>) {
        return F()(a);
    } else if constexpr (std::is_invocable_v<F, Wide, Wide>) {
        return F()(a, b);
    } else {
        return F()(a, b, scc);
    }
}

template <class F>
ScalarOpcode arithmetic(Condition condition, F /*function*/) {
    return {&callWithCondition<F>, condition, false};
}
template <class F>
ScalarOpcode bitwise(Condition condition, F /*function*/) {
    return {&callWithCondition<F>, condition, true};
}

Wide withCarry(Wide sum, bool& scc) {
    scc = sum >> 32 != 0;
    return sum;
}
Wide withOverflow(WideInt sum, bool& scc) {
    scc = sum != static_cast<Int>(sum);
    return sum;
}

template <class T, class Relation>
constexpr auto compareScalars = [](T a, T b, bool& scc) { return scc = Relation()(a, b); };

template <class T>
void addBitOpcodes(ScalarOpcodes& table, const std::string& bits) {
    using enum Condition;
    using Signed = std::make_signed_t<T>;
    constexpr T last = 8 * sizeof(T) - 1;
    table["s_mov_b" + bits] = bitwise(ignored, [](T a) { return a; });
    table["s_cselect_b" + bits] = bitwise(read, [](T a, T b, bool& scc) { return scc ? a : b; });
    table["s_not_b" + bits] = bitwise(setIfNotZero, [](T a) { return ~a; });
    table["s_and_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return a & b; });
    table["s_or_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return a | b; });
    table["s_xor_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return a ^ b; });
    table["s_nand_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return ~(a & b); });
    table["s_nor_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return ~(a | b); });
    table["s_xnor_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return ~(a ^ b); });
    table["s_andn1_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return ~a & b; });
    table["s_andn2_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return a & ~b; });
    table["s_orn2_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return a | ~b; });
    table["s_lshl_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return a << (b & last); });
    table["s_lshr_b" + bits] = bitwise(setIfNotZero, [](T a, T b) { return a >> (b & last); });
    table["s_ashr_i" + bits] = bitwise(setIfNotZero, [](Signed a, T b) { return a >> (b & last); });
    table["s_bfe_u" + bits] = bitwise(setIfNotZero, [](T a, Word b) { return extractField(a, b, b >> 16 & 0x7F); });
    table["s_bfe_i" + bits] =
        bitwise(setIfNotZero, [](Signed a, Word b) { return extractField(a, b, b >> 16 & 0x7F); });
    table["s_bfm_b" + bits] = arithmetic(ignored, [](T a, T b) { return ((T{1} << (a & last)) - 1) << (b & last); });
    table["s_brev_b" + bits] = bitwise(ignored, [](T a) { return reversedBits(a); });
    table["s_bitset0_b" + bits] = bitwise(ignored, [](T a, T b) { return a & ~(T{1} << (b & last)); });
    table["s_bitset1_b" + bits] = bitwise(ignored, [](T a, T b) { return a | T{1} << (b & last); });
    table["s_bitcmp0_b" + bits] = bitwise(set, [](T a, T b, bool& scc) { return scc = (a >> (b & last) & 1) == 0; });
    table["s_bitcmp1_b" + bits] = bitwise(set, [](T a, T b, bool& scc) { return scc = (a >> (b & last) & 1) != 0; });
    table["s_bcnt1_i32_b" + bits] = arithmetic(setIfNotZero, [](T a) { return std::popcount(a); });
    table["s_ff1_i32_b" + bits] = table["s_ctz_i32_b" + bits] = arithmetic(ignored, [](T a) { return zerosBelow(a); });
    table["s_flbit_i32_b" + bits] = table["s_clz_i32_u" + bits] =
        arithmetic(ignored, [](T a) { return zerosAbove(a); });
    forEachRelation("lg", [&]<class Relation>(const char* name, Relation) {
        table[fmt::format("s_cmp_{}_u{}", name, bits)] = arithmetic(set, compareScalars<T, Relation>);
        table[fmt::format("s_cmp_{}_i{}", name, bits)] = arithmetic(set, compareScalars<Signed, Relation>);
    });
}

template <int Shift>
constexpr auto shiftAndAdd = [](Wide a, Wide b, bool& scc) { return withCarry((a << Shift) + b, scc); };
template <class T, class Relation>
constexpr auto choose = [](T a, T b, bool& scc) {
    scc = Relation()(a, b);
    return scc ? a : b;
};

ScalarOpcodes scalarOpcodes() {
    using enum Condition;
    ScalarOpcodes table{
        {"s_add_u32", arithmetic(set, shiftAndAdd<0>)},
        {"s_lshl1_add_u32", arithmetic(set, shiftAndAdd<1>)},
        {"s_lshl2_add_u32", arithmetic(set, shiftAndAdd<2>)},
        {"s_lshl3_add_u32", arithmetic(set, shiftAndAdd<3>)},
        {"s_lshl4_add_u32", arithmetic(set, shiftAndAdd<4>)},
        {"s_sub_u32", arithmetic(set, [](Wide a, Wide b, bool& scc) { return withCarry(a - b, scc); })},
        {"s_addc_u32", arithmetic(readAndSet, [](Wide a, Wide b, bool& scc) { return withCarry(a + b + scc, scc); })},
        {"s_subb_u32", arithmetic(readAndSet, [](Wide a, Wide b, bool& scc) { return withCarry(a - b - scc, scc); })},
        {"s_add_i32", arithmetic(set, [](Int a, Int b, bool& scc) { return withOverflow(WideInt{a} + b, scc); })},
        {"s_sub_i32", arithmetic(set, [](Int a, Int b, bool& scc) { return withOverflow(WideInt{a} - b, scc); })},
        {"s_mul_i32", arithmetic(ignored, [](Word a, Word b) { return a * b; })},
        {"s_mul_hi_u32", arithmetic(ignored, [](Word a, Word b) { return upperProduct(a, b); })},
        {"s_mul_hi_i32", arithmetic(ignored, [](Int a, Int b) { return upperSignedProduct(a, b); })},
        {"s_min_i32", arithmetic(set, choose<Int, std::less<>>)},
        {"s_min_u32", arithmetic(set, choose<Word, std::less<>>)},
        {"s_max_i32", arithmetic(set, choose<Int, std::greater<>>)},
        {"s_max_u32", arithmetic(set, choose<Word, std::greater<>>)},
        {"s_abs_i32", arithmetic(setIfNotZero, [](Int a) { return std::abs(WideInt{a}); })},
        {"s_sext_i32_i8", bitwise(ignored, [](Int a) { return extractField(a, 0, 8); })},
        {"s_sext_i32_i16", bitwise(ignored, [](Int a) { return extractField(a, 0, 16); })},
        {"s_flbit_i32", arithmetic(ignored, [](Word a) { return signBits(a); })},
        {"s_pack_ll_b32_b16", bitwise(ignored, [](Word a, Word b) { return (a & 0xFFFF) | b << 16; })},
        {"s_pack_lh_b32_b16", bitwise(ignored, [](Word a, Word b) { return (a & 0xFFFF) | (b & ~0xFFFFU); })},
        {"s_pack_hl_b32_b16", bitwise(ignored, [](Word a, Word b) { return a >> 16 | b << 16; })},
        {"s_pack_hh_b32_b16", bitwise(ignored, [](Word a, Word b) { return a >> 16 | (b & ~0xFFFFU); })}};
    table["s_cls_i32"] = table["s_flbit_i32"];
    addBitOpcodes<Word>(table, "32");
    addBitOpcodes<Wide>(table, "64");
    return table;
}

struct ScalarOperation {
    ScalarOpcode opcode;
    Registers result, oldExec;
    Operand a, b;

    /// The result and the condition code.
    std::pair<Wide, bool> evaluate(Wide first, Wide second, bool scc) const {
        const Wide value = opcode.function(first, second, scc) & (result.count == 2 ? ~Wide{0} : ~Word{0});
        return {value, opcode.condition == Condition::setIfNotZero ? value != 0 : scc};
    }

    /// A bit is undefined if it changes with the undefined bits of a source.
    void traceUndefined(Scalar first, Scalar second, Scalar oldCondition, Scalar& value, Scalar& condition) const {
        if (!opcode.movesBits) {
            value.undefined = ~Wide{0};
            condition.undefined = 1;
            return;
        }
        const auto varied = [](Scalar s, int set) { return set != 0 ? s.bits | s.undefined : s.bits & ~s.undefined; };
        for (int choice = 0; choice < 8; ++choice) {
            const auto [bits, scc] =
                evaluate(varied(first, choice & 1), varied(second, choice & 2), varied(oldCondition, choice & 4) != 0);
            value.undefined |= bits ^ value.bits;
            condition.undefined |= Wide{scc} ^ condition.bits;
        }
    }

    void operator()(Wave& wave) const {
        const bool readsCondition = opcode.condition == Condition::read || opcode.condition == Condition::readAndSet;
        const Scalar first = a.read(wave);
        const Scalar second = b.read(wave);
        const Scalar oldCondition = readsCondition ? wave.read({reg::scc, 1}) : Scalar{};
        const auto [bits, scc] = evaluate(first.bits, second.bits, oldCondition.bits != 0);
        Scalar value{bits};
        Scalar condition{Wide{scc}};
        if ((first.undefined | second.undefined | oldCondition.undefined) != 0) {
            traceUndefined(first, second, oldCondition, value, condition);
        }
        wave.write(result, value);
        if (oldExec.count > 0) wave.write(oldExec, second);
        if (opcode.condition >= Condition::setIfNotZero) wave.write({reg::scc, 1}, condition);
    }
};

/// Turns the forms with a 16-bit constant, and those that read their result's register, into the plain ones.
void rewriteShortForms(Statement& statement) {
    std::string& name = statement.name;
    std::vector<Operand>& operands = statement.operands;
    const bool accumulates = replacePart(name, "s_addk_", "s_add_") || replacePart(name, "s_mulk_", "s_mul_");
    const bool hasShortConstant =
        accumulates || replacePart(name, "s_movk_i32", "s_mov_b32") || replacePart(name, "s_cmpk_", "s_cmp_");
    if (hasShortConstant && !name.ends_with("u32")) {
        operands.back().constant = static_cast<Word>(static_cast<std::int16_t>(operands.back().constant));
    }
    if (accumulates || name.starts_with("s_bitset")) operands.insert(operands.begin(), Operand(operands.front()));
    if (replacePart(name, "s_cmov_", "s_cselect_")) operands.push_back(operands.front());
}

}  // namespace

Meaning scalarMeaning(Statement& statement) {
    static const ScalarOpcodes table = scalarOpcodes();
    std::string& name = statement.name;
    replacePart(name, "_not0", "n1");
    replacePart(name, "_not1", "n2");
    rewriteShortForms(statement);
    const bool savesExec = replacePart(name, "_saveexec", "");
    const auto found = table.find(name);
    if (found == table.end()) return {};

    std::vector<Operand> operands = statement.operands;
    for (Operand& operand : operands) operand.expand(name.ends_with("64") ? 8 : 4, false, name.ends_with("i64"));
    if (name.starts_with("s_cmp_") || name.starts_with("s_bitcmp")) operands.insert(operands.begin(), Operand{});
    operands.resize(3);
    ScalarOperation operation{found->second, operands[0].registers, {}, operands[1], operands[2]};
    if (savesExec) {
        operation.oldExec = std::exchange(operation.result, {reg::exec, name.ends_with("64") ? 2 : 1});
        operation.b = Operand::of(operation.result);
    }
    return {Unit::scalar, operation};
}

}  // namespace simulator
