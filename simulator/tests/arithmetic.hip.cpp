#include "arithmetic.hpp"

#include <hip/hip_runtime.h>

#include <array>
#include <cmath>

namespace simulator::tests {
namespace {

using Int = std::int32_t;
using Word = std::uint32_t;
using Long = std::int64_t;
using Half = std::uint16_t;
using Short = std::int16_t;
using Byte = std::uint8_t;
using Pair = float __attribute__((ext_vector_type(2)));

template <class To, class From>
__host__ __device__ To as(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

template <class T>
__host__ __device__ T least(T a, T b) {
    return a < b ? a : b;
}
template <class T>
__host__ __device__ T greatest(T a, T b) {
    return a < b ? b : a;
}

/// Each relation in a bit of its own.
template <class T>
__host__ __device__ Word relations(T a, T b) {
    Word bits = 0;
    for (const bool holds : {a<b, a <= b, a> b, a >= b, a == b, a != b, !(a < b), !(a >= b), a < b || a > b})
        bits = 3 * bits + holds;
    return bits;
}

/// Both halves of a packed product and sum, with the operands crossed.
__host__ __device__ float packed(float a, float b, float c) {
    const Pair product = Pair{a, b} * Pair{c, a} - Pair{b, c}.yx;
    return (product + Pair{2, 2} * product.yx).x / 4 - product.y;
}

/// An array that is indexed at run time lies in scratch, or in registers that m0 selects.
template <int Size>
__host__ __device__ Word indexed(Word a, Word b, Word c) {
    Word values[Size];
    for (int i = 0; i < Size; ++i) values[i] = a * i ^ c;
    values[b % Size] += a;
    return values[c % Size] - values[a % Size];
}

__host__ __device__ __attribute__((noinline)) Word called(Word a, Word b) {
    return b % 5 == 0 ? a : a / (b % 7 + 1) ^ b;
}

__host__ __device__ Word looped(Word a, Word b) {
    for (Word round = 0; round < b % 9; ++round) {
        if (a % 11 == 3) break;
        a = a % 2 != 0 ? 3 * a + 1 : a / 2;
    }
    return a;
}

// clang-format off
#define ON_INTEGERS(X, T) \
    X(T, 0, a + b - c) X(T, 0, a * b + c) X(T, 0, b % 4 == 0 || b == T(-1) ? 0 : a / b) X(T, 0, b == 0 || b == T(-1) ? 0 : a % b) \
    X(T, 0, a / 7 + b % 1000) X(T, 0, (a & b | ~c) ^ a) X(T, 0, a << (b & (8 * sizeof(T) - 1))) \
    X(T, 0, a >> (b & (8 * sizeof(T) - 1))) X(T, 0, least(a, b) ^ greatest(least(a, b), c)) X(T, 0, relations(a, b)) \
    X(T, 0, __builtin_add_overflow(a, b, &c) ? T(1) : c) X(T, 0, __builtin_sub_overflow(a, b, &c) ? T(1) : c) \
    X(T, 0, as<Word>(float(a))) X(T, 0, as<Bits>(double(a)) >> 20)
#define ON_REALS(X, T) \
    X(T, 0, a + b) X(T, 0, a - std::abs(b)) X(T, 0, -a * b) X(T, 0, std::fma(a, b, -c)) X(T, 0, a / b) X(T, 1, std::sqrt(a)) \
    X(T, 0, std::fmin(a, std::fmax(b, c))) X(T, 0, std::fmin(std::fmax(a * b, T(0)), T(1))) X(T, 0, std::copysign(a, b)) \
    X(T, 0, std::floor(a) + std::ceil(b)) X(T, 0, std::rint(a) + std::trunc(b)) X(T, 0, std::round(a)) X(T, 0, relations(a, b)) \
    X(T, 0, std::isfinite(a) + 2 * std::isnan(b) + 4 * std::isinf(c)) X(T, 0, std::abs(a) < T(2e9) ? Int(a) : 0) \
    X(T, 0, a >= 0 && a < T(4e9) ? Word(a) : 0) X(T, 0, std::abs(a) < T(9e18) ? Long(a) : 0) X(T, 0, std::fmod(a, b)) \
    X(T, 0, a * T(0.15915494309189532) + T(1e10)) X(T, 0, std::ldexp(a, as<Int>(b) % 40)) \
    X(T, 4, std::exp(a)) X(T, 4, std::log(a)) X(T, 4, std::sin(a)) X(T, 4, std::cos(a)) X(T, 4, std::atan2(a, b)) \
    X(T, 4, std::acos(a)) X(T, 4, std::cbrt(a)) X(T, 16, std::erfc(a)) X(T, 16, std::pow(a, b))
#define FORMULAS(X) \
    ON_INTEGERS(X, Word) ON_INTEGERS(X, Int) ON_INTEGERS(X, Bits) ON_INTEGERS(X, Long) ON_INTEGERS(X, Half) ON_INTEGERS(X, Short) \
    ON_REALS(X, float) ON_REALS(X, double) \
    X(Word, 0, __builtin_popcount(a) + b) X(Bits, 0, __builtin_popcountll(a)) X(Word, 0, a == 0 ? 32 : __builtin_clz(a)) \
    X(Bits, 0, a == 0 ? 64 : __builtin_ctzll(a)) X(Word, 0, __builtin_bitreverse32(a)) X(Word, 0, __builtin_bswap32(a)) \
    X(Word, 0, __builtin_rotateleft32(a, b)) X(Word, 0, (a >> 5 & 0x3FF) + (b << 3)) X(Int, 0, Int(Word(a) << 7) >> 20) \
    X(Word, 0, Byte(a >> 8) * Byte(b >> 16) + Short(c >> 16)) X(Word, 0, (a & 0xFF00FF00) | (b >> 8 & 0xFF) | (c << 16 & 0xFF0000)) \
    X(Word, 0, (a & 0xFFFFFF) * (b & 0xFFFFFF) + c) X(Int, 0, (a >> 8) * (b >> 8) + c) X(Long, 0, Long(Int(a)) * Int(b) + c) \
    X(Bits, 0, Bits(Word(a)) * Word(b) + c) X(Word, 0, a > b ? a - b : 0) X(Word, 0, as<Word>(float(Byte(a >> 16)))) \
    X(Word, 0, indexed<8>(a, b, c)) X(Word, 0, indexed<16>(a, b, c)) X(Word, 0, indexed<100>(a, b, c)) \
    X(Word, 0, called(a, b) + called(c, a)) X(Word, 0, looped(a, b)) X(float, 0, packed(a, b, c)) X(double, 0, float(a))
// clang-format on

template <class T>
constexpr Formula::Type typeOf = std::is_integral_v<T> ? Formula::Type::integers
                                 : sizeof(T) == 4      ? Formula::Type::floats
                                                       : Formula::Type::doubles;

#define AS_FUNCTION(T, expression)                                                \
    [](Bits first, Bits second, Bits third) {                                     \
        [[maybe_unused]] T a = as<T>(first), b = as<T>(second), c = as<T>(third); \
        return as<Bits>(T(expression));                                           \
    }

__device__ __attribute__((always_inline)) Bits evaluate(int formula, Bits first, Bits second, Bits third) {
#define AS_CASE(T, ulps, expression) \
    if (formula-- == 0) return AS_FUNCTION(T, expression)(first, second, third);
    FORMULAS(AS_CASE)
    return 0;
}

__global__ __launch_bounds__(64) void evaluateAll(int formula, const Bits* a, const Bits* b, const Bits* c,
                                                  Bits* results) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x % 2 == 0 || a[i] % 2 == 0) results[i] = evaluate(formula, a[i], b[i], c[i]);
}

/// With operands that are the same in all lanes, the scalar unit does the work.
__global__ __launch_bounds__(64) void evaluateOne(int formula, const Bits* __restrict a, const Bits* __restrict b,
                                                  const Bits* __restrict c, Bits* __restrict results) {
    const unsigned i = blockIdx.x;
    const auto integers = [&]() -> Bits {
        const Bits first = a[i], second = b[i], third = c[i];
        ON_INTEGERS(AS_CASE, Word)
        ON_INTEGERS(AS_CASE, Int) ON_INTEGERS(AS_CASE, Bits) ON_INTEGERS(AS_CASE, Long) return 0;
    };
    results[i] = integers();
}

}  // namespace

std::span<const Formula> formulas() {
#define AS_ROW(T, ulps, expression) Formula{#T ": " #expression, typeOf<T>, ulps, AS_FUNCTION(T, expression)},
    static const Formula table[] = {FORMULAS(AS_ROW)};
    return table;
}

std::span<const Formula> scalarFormulas() {
#define AS_ONE(T, ulps, expression) +1
    return formulas().first(4 * (0 ON_INTEGERS(AS_ONE, Word)));
}

const void* formulaKernel() { return reinterpret_cast<const void*>(&evaluateAll); }
const void* scalarFormulaKernel() { return reinterpret_cast<const void*>(&evaluateOne); }

}  // namespace simulator::tests
