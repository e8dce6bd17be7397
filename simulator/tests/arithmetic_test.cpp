#include "arithmetic.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "card.hpp"

namespace simulator::tests {
namespace {

constexpr std::size_t operandCount = 1024;
constexpr Bits untouched = 0x5EED'5EED'5EED'5EED;

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, Bits>;

/// Ordinary numbers, any bits at all, and the ends of the range.
template <class Real>
Bits drawReal(std::mt19937_64& random) {
    using Limits = std::numeric_limits<Real>;
    const std::array<Real, 9> edges{0,
                                    1,
                                    0.5,
                                    2.5,
                                    Limits::infinity(),
                                    Limits::quiet_NaN(),
                                    Limits::max(),
                                    Limits::min(),
                                    3 * Limits::denorm_min()};
    const Real sign = random() % 2 == 0 ? 1 : -1;
    const auto fraction = static_cast<Real>(std::generate_canonical<double, 53>(random));
    Real value = sign * std::ldexp(fraction, static_cast<int>(random() % 12) - 4);
    if (random() % 8 == 0) value = sign * edges[random() % edges.size()];
    if (random() % 4 == 0)
        value =
            sign * std::ldexp(fraction, static_cast<int>(random() % (2 * Limits::max_exponent)) - Limits::max_exponent);
    return std::bit_cast<BitsOf<Real>>(value);
}

std::vector<Bits> drawOperands(Formula::Type type, std::mt19937_64& random) {
    std::vector<Bits> operands(operandCount);
    for (Bits& operand : operands) {
        const Bits integer = random() % 4 == 0 ? (Bits{1} << random() % 64) - random() % 2 : random() >> random() % 64;
        operand = type == Formula::Type::floats    ? drawReal<float>(random)
                  : type == Formula::Type::doubles ? drawReal<double>(random)
                  : random() % 2 == 0              ? integer
                                                   : -integer;
    }
    return operands;
}

template <class Real>
bool agreeAsReals(Bits first, Bits second, int ulps) {
    const auto a = std::bit_cast<Real>(static_cast<BitsOf<Real>>(first));
    const auto b = std::bit_cast<Real>(static_cast<BitsOf<Real>>(second));
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::max(first, second) - std::min(first, second) <= static_cast<Bits>(ulps);
}

bool agree(const Formula& formula, Bits found, Bits expected) {
    if (formula.type == Formula::Type::integers) return found == expected;
    return (formula.type == Formula::Type::floats ? agreeAsReals<float> : agreeAsReals<double>)(found, expected,
                                                                                                formula.ulps);
}

void expectHostResults(std::span<const Formula> table, const void* kernel, Shape shape) {
    std::mt19937_64 random(shape.blocks);
    for (int number = 0; const Formula& formula : table) {
        const std::array operands{drawOperands(formula.type, random), drawOperands(formula.type, random),
                                  drawOperands(formula.type, random)};
        const auto& [a, b, c] = operands;
        const Buffer results(std::vector(operandCount, untouched));
        must(launch(kernel, shape, number++, Buffer(a).data(), Buffer(b).data(), Buffer(c).data(), results.data()));
        const std::vector<Bits> found = results.read();
        for (std::size_t i = 0; i < operandCount; ++i) {
            const bool isLeftOut = shape.threads > 1 && i / shape.threads % 2 == 1 && a[i] % 2 == 1;
            const Bits expected = isLeftOut ? untouched : formula.onHost(a[i], b[i], c[i]);
            if (isLeftOut ? found[i] == untouched : agree(formula, found[i], expected)) continue;
            ADD_FAILURE() << formula.text << std::hex << " of " << a[i] << ", " << b[i] << ", " << c[i] << " gives "
                          << found[i] << ", not " << expected;
            break;
        }
    }
}

TEST(Arithmetic, TheVectorUnitAgreesWithTheHost) {
    expectHostResults(formulas(), formulaKernel(), {operandCount / 64, 64});
}

TEST(Arithmetic, TheScalarUnitAgreesWithTheHost) {
    expectHostResults(scalarFormulas(), scalarFormulaKernel(), {operandCount, 1});
}

}  // namespace
}  // namespace simulator::tests
