#pragma once

// The operations on bits that the scalar and the vector unit share.

#include <bit>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "machine/memory.hpp"

namespace simulator {

using Int = std::int32_t;
using Wide = std::uint64_t;
using WideInt = std::int64_t;

/// `width` bits from `shift` on, sign-extended if T is signed.
template <class T>
T extractField(T value, unsigned shift, unsigned width) {
    constexpr unsigned bits = 8 * sizeof(T);
    value >>= shift % bits;
    if (width == 0 || width >= bits) return width == 0 ? 0 : value;
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(value) << (bits - width)) >> (bits - width);
}

template <class T>
T reversedBits(T value) {
    T reversed = 0;
    for (unsigned bit = 0; bit < 8 * sizeof(T); ++bit) reversed = reversed << 1 | (value >> bit & 1);
    return reversed;
}

/// These give -1 if there is no such bit.
template <class T>
Word zerosAbove(T value) {
    return value == 0 ? ~0U : std::countl_zero(value);
}
template <class T>
Word zerosBelow(T value) {
    return value == 0 ? ~0U : std::countr_zero(value);
}
inline Word signBits(Word value) { return zerosAbove(static_cast<Int>(value) < 0 ? ~value : value); }

inline Word upperProduct(Word a, Word b) { return static_cast<Word>(Wide{a} * b >> 32); }
inline Word upperSignedProduct(Int a, Int b) { return static_cast<Word>(WideInt{a} * b >> 32); }

/// Calls add(name, relation) for each of the six relations of integers.
template <class Add>
void forEachRelation(const char* unequal, const Add& add) {
    add("eq", std::equal_to<>());
    add(unequal, std::not_equal_to<>());
    add("lt", std::less<>());
    add("le", std::less_equal<>());
    add("gt", std::greater<>());
    add("ge", std::greater_equal<>());
}

}  // namespace simulator
