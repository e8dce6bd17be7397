// The vector unit's opcodes for integers and bits. A name with _clamp is the form with that modifier.

#include <algorithm>
#include <limits>

#include "instructions/vector_opcode.hpp"

namespace simulator {
namespace {

using Half = std::uint16_t;
using HalfInt = std::int16_t;

Int low24(Int value) { return extractField(value, 0, 24); }
Word low24(Word value) { return value & 0xFF'FFFF; }

template <class T>
T saturated(WideInt value) {
    return static_cast<T>(std::clamp<WideInt>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

WithBit<Word> sumOf(Word a, Word b, bool carry) {
    const Word sum = a + b + (carry ? 1 : 0);
    return {sum, carry ? sum <= a : sum < a};
}
WithBit<Word> differenceOf(Word a, Word b, bool borrow) { return {a - b - (borrow ? 1 : 0), borrow ? a <= b : a < b}; }

/// Each byte of the selector picks one of the eight bytes, the sign of one of the four halves, or a constant.
Word permutedBytes(Word upper, Word lower, Word selectors) {
    const Wide bytes = Wide{upper} << 32 | lower;
    Word result = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const Word selector = selectors >> shift & 0xFF;
        Wide byte = selector == 12 ? 0 : 0xFF;
        if (selector < 12)
            byte = selector < 8 ? bytes >> 8 * selector : (bytes >> (16 * (selector - 8) + 15) & 1) * 0xFF;
        result |= static_cast<Word>(byte & 0xFF) << shift;
    }
    return result;
}

/// Bit 4a + 2b + c of the table is the result for the bits a, b and c.
Word lookedUp(Word a, Word b, Word c, Word table) {
    Word result = 0;
    for (int row = 0; row < 8; ++row) {
        result |=
            -(table >> row & 1) & ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
    }
    return result;
}

template <class T>
void addOrderOpcodes(VectorOpcodes& table, const char* type) {
    forEachRelation("ne", [&]<class Relation>(const char* name, Relation) {
        table.add(fmt::format("v_cmp_{}_{}", name, type), [](T a, T b) { return Relation()(a, b); });
    });
    if constexpr (sizeof(T) < 8) {
        table.add(fmt::format("v_min_{}", type), [](T a, T b) { return std::min(a, b); });
        table.add(fmt::format("v_max_{}", type), [](T a, T b) { return std::max(a, b); });
        table.add(fmt::format("v_add_{}_clamp", type), [](T a, T b) { return saturated<T>(WideInt{a} + b); });
        table.add(fmt::format("v_sub_{}_clamp", type), [](T a, T b) { return saturated<T>(WideInt{a} - b); });
    }
    if constexpr (sizeof(T) == 4) {
        table.add(fmt::format("v_min3_{}", type), [](T a, T b, T c) { return std::min(std::min(a, b), c); });
        table.add(fmt::format("v_max3_{}", type), [](T a, T b, T c) { return std::max(std::max(a, b), c); });
        table.add(fmt::format("v_minmax_{}", type), [](T a, T b, T c) { return std::max(std::min(a, b), c); });
        table.add(fmt::format("v_maxmin_{}", type), [](T a, T b, T c) { return std::min(std::max(a, b), c); });
        table.add(fmt::format("v_med3_{}", type),
                  [](T a, T b, T c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); });
        table.add(fmt::format("v_bfe_{}", type),
                  [](T a, Word shift, Word width) { return extractField(a, shift, width % 32); });
    }
}

void addArithmeticOpcodes(VectorOpcodes& table) {
    table.add("v_add_u32", "v_add_i32", [](Word a, Word b) { return a + b; });
    table.add("v_sub_u32", "v_sub_i32", [](Word a, Word b) { return a - b; });
    table.add("v_subrev_u32", [](Word a, Word b) { return b - a; });
    table.add("v_add3_u32", [](Word a, Word b, Word c) { return a + b + c; });
    table.add("v_xad_u32", [](Word a, Word b, Word c) { return (a ^ b) + c; });
    table.add("v_sad_u32", [](Word a, Word b, Word c) { return std::max(a, b) - std::min(a, b) + c; });
    table.add("v_add_co_u32", [](Word a, Word b) { return sumOf(a, b, false); });
    table.add("v_sub_co_u32", [](Word a, Word b) { return differenceOf(a, b, false); });
    table.add("v_subrev_co_u32", [](Word a, Word b) { return differenceOf(b, a, false); });
    table.add("v_addc_co_u32", "v_add_co_ci_u32", [](Word a, Word b, bool carry) { return sumOf(a, b, carry); });
    table.add("v_subb_co_u32", "v_sub_co_ci_u32",
              [](Word a, Word b, bool borrow) { return differenceOf(a, b, borrow); });
    table.add("v_subbrev_co_u32", "v_subrev_co_ci_u32",
              [](Word a, Word b, bool borrow) { return differenceOf(b, a, borrow); });
    table.add("v_lshl_add_u32", [](Word a, Word b, Word c) { return (a << b % 32) + c; });
    table.add("v_add_lshl_u32", [](Word a, Word b, Word c) { return (a + b) << c % 32; });
    table.add("v_lshl_add_u64", [](Wide a, Word b, Wide c) { return (a << b % 8) + c; });

    table.add("v_mul_lo_u32", [](Word a, Word b) { return a * b; });
    table.add("v_mul_hi_u32", [](Word a, Word b) { return upperProduct(a, b); });
    table.add("v_mul_hi_i32", [](Int a, Int b) { return upperSignedProduct(a, b); });
    table.add("v_mul_u32_u24", [](Word a, Word b) { return low24(a) * low24(b); });
    table.add("v_mul_i32_i24", [](Int a, Int b) { return static_cast<Word>(low24(a)) * low24(b); });
    table.add("v_mul_hi_u32_u24", [](Word a, Word b) { return upperProduct(low24(a), low24(b)); });
    table.add("v_mul_hi_i32_i24", [](Int a, Int b) { return upperSignedProduct(low24(a), low24(b)); });
    table.add("v_mad_u32_u24", [](Word a, Word b, Word c) { return low24(a) * low24(b) + c; });
    table.add("v_mad_i32_i24", [](Int a, Int b, Word c) { return static_cast<Word>(low24(a)) * low24(b) + c; });
    table.add("v_mad_u64_u32",
              [](Word a, Word b, Wide c) { return WithBit<Wide>{Wide{a} * b + c, Wide{a} * b + c < c}; });
    table.add("v_mad_i64_i32", [](Int a, Int b, WideInt c) {
        const __int128 sum = static_cast<__int128>(WideInt{a} * b) + c;
        return WithBit<WideInt>{static_cast<WideInt>(sum), sum < 0};
    });
}

void addHalfOpcodes(VectorOpcodes& table) {
    table.add("v_mov_b16", [](Half a) { return a; });
    table.add("v_not_b16", [](Half a) -> Half { return ~a; });
    table.add("v_cndmask_b16", [](Half a, Half b, bool second) { return second ? b : a; });
    table.add("v_add_u16", "v_add_i16", [](Half a, Half b) -> Half { return a + b; });
    table.add("v_sub_u16", "v_sub_i16", [](Half a, Half b) -> Half { return a - b; });
    table.add("v_subrev_u16", [](Half a, Half b) -> Half { return b - a; });
    table.add("v_mul_lo_u16", [](Half a, Half b) -> Half { return Word{a} * b; });
    table.add("v_mad_u16", "v_mad_legacy_u16", [](Half a, Half b, Half c) -> Half { return Word{a} * b + c; });
    table.add("v_mad_u32_u16", [](Half a, Half b, Word c) { return Word{a} * b + c; });
    table.add("v_mad_i32_i16", [](HalfInt a, HalfInt b, Word c) { return a * b + c; });
    table.add("v_and_b16", [](Half a, Half b) -> Half { return a & b; });
    table.add("v_or_b16", [](Half a, Half b) -> Half { return a | b; });
    table.add("v_xor_b16", [](Half a, Half b) -> Half { return a ^ b; });
    table.add("v_bitop3_b16", [](Half a, Half b, Half c, Word rows) -> Half { return lookedUp(a, b, c, rows); });
    table.add("v_lshlrev_b16", [](Half shift, Half a) -> Half { return a << shift % 16; });
    table.add("v_lshrrev_b16", [](Half shift, Half a) -> Half { return a >> shift % 16; });
    table.add("v_ashrrev_i16", [](Half shift, HalfInt a) -> Half { return a >> shift % 16; });
}

void addLogicOpcodes(VectorOpcodes& table) {
    table.add("v_mov_b32", [](Word a) { return a; });
    table.add("v_cndmask_b32", [](Word a, Word b, bool second) { return second ? b : a; });
    table.add("v_not_b32", [](Word a) { return ~a; });
    table.add("v_and_b32", [](Word a, Word b) { return a & b; });
    table.add("v_or_b32", [](Word a, Word b) { return a | b; });
    table.add("v_xor_b32", [](Word a, Word b) { return a ^ b; });
    table.add("v_xnor_b32", [](Word a, Word b) { return ~(a ^ b); });
    table.add("v_or3_b32", [](Word a, Word b, Word c) { return a | b | c; });
    table.add("v_xor3_b32", [](Word a, Word b, Word c) { return a ^ b ^ c; });
    table.add("v_and_or_b32", [](Word a, Word b, Word c) { return (a & b) | c; });
    table.add("v_lshl_or_b32", [](Word a, Word b, Word c) { return a << b % 32 | c; });
    table.add("v_bitop3_b32", [](Word a, Word b, Word c, Word rows) { return lookedUp(a, b, c, rows); });
    table.add("v_bfi_b32", [](Word mask, Word a, Word b) { return (mask & a) | (~mask & b); });
    table.add("v_bfm_b32", [](Word width, Word shift) { return ((1U << width % 32) - 1) << shift % 32; });
    table.add("v_lshlrev_b32", [](Word shift, Word a) { return a << shift % 32; });
    table.add("v_lshrrev_b32", [](Word shift, Word a) { return a >> shift % 32; });
    table.add("v_ashrrev_i32", [](Word shift, Int a) { return a >> shift % 32; });
    table.add("v_lshlrev_b64", [](Word shift, Wide a) { return a << shift % 64; });
    table.add("v_lshrrev_b64", [](Word shift, Wide a) { return a >> shift % 64; });
    table.add("v_ashrrev_i64", [](Word shift, WideInt a) { return a >> shift % 64; });
    table.add("v_alignbit_b32", [](Word a, Word b, Word c) -> Word { return (Wide{a} << 32 | b) >> c % 32; });
    table.add("v_alignbyte_b32", [](Word a, Word b, Word c) -> Word { return (Wide{a} << 32 | b) >> 8 * (c % 4); });
    table.add("v_perm_b32", [](Word a, Word b, Word selectors) { return permutedBytes(a, b, selectors); });
    table.add("v_bfrev_b32", [](Word a) { return reversedBits(a); });
    table.add("v_bcnt_u32_b32", [](Word a, Word b) { return std::popcount(a) + b; });
    // The third source is implicit: that half of the mask of the lanes below.
    table.add("v_mbcnt_lo_u32_b32", "v_mbcnt_hi_u32_b32",
              [](Word a, Word b, Word below) { return std::popcount(a & below) + b; });
    table.add("v_ffbh_u32", "v_clz_i32_u32", [](Word a) { return zerosAbove(a); });
    table.add("v_ffbl_b32", "v_ctz_i32_b32", [](Word a) { return zerosBelow(a); });
    table.add("v_ffbh_i32", "v_cls_i32", [](Word a) { return signBits(a); });
}

}  // namespace

void addIntegerOpcodes(VectorOpcodes& table) {
    addOrderOpcodes<Half>(table, "u16");
    addOrderOpcodes<HalfInt>(table, "i16");
    addOrderOpcodes<Word>(table, "u32");
    addOrderOpcodes<Int>(table, "i32");
    addOrderOpcodes<Wide>(table, "u64");
    addOrderOpcodes<WideInt>(table, "i64");
    addArithmeticOpcodes(table);
    addHalfOpcodes(table);
    addLogicOpcodes(table);
}

}  // namespace simulator
