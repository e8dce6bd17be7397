#include "instructions/float_steps.hpp"

#include <llvm/ADT/APInt.h>

namespace simulator {
namespace {

constexpr unsigned knownBits = 1201;  // as many as a card holds
constexpr unsigned precision = 1280;
constexpr unsigned integerBits = 2 * precision + 64;

/// 2^precision atan(1 / n), from its series.
llvm::APInt arcCotangent(std::uint64_t n) {
    llvm::APInt sum(integerBits, 0);
    llvm::APInt power = llvm::APInt::getOneBitSet(integerBits, precision).udiv(n);
    for (std::uint64_t k = 1; !power.isZero(); k += 2, power = power.udiv(n * n)) {
        sum = k % 4 == 1 ? sum + power.udiv(k) : sum - power.udiv(k);
    }
    return sum;
}

/// The bits of the fraction, from the highest on. Machin: pi = 16 atan(1/5) - 4 atan(1/239).
llvm::APInt bitsOfTwoOverPi() {
    const llvm::APInt pi = arcCotangent(5) * 16 - arcCotangent(239) * 4;
    return llvm::APInt::getOneBitSet(integerBits, 1 + precision + knownBits).udiv(pi).trunc(knownBits);
}

}  // namespace

double segmentOfTwoOverPi(double angle, Word segment) {
    constexpr int bits = 53;
    static const llvm::APInt fraction = bitsOfTwoOverPi();
    const int exponent = biasedExponent(angle);
    const int shift = bits * static_cast<int>(segment % 32) + std::max(0, exponent - 1077);
    const Wide part = fraction.shl(std::min<unsigned>(shift, knownBits)).extractBitsAsZExtValue(bits, knownBits - bits);
    return std::ldexp(static_cast<double>(part), (exponent >= 1968 ? 128 : 0) - bits - shift);
}

}  // namespace simulator
