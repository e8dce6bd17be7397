// The vector unit's opcodes for floats and doubles.

#include <numbers>

#include "instructions/float_steps.hpp"

namespace simulator {
namespace {

/// A NaN gives way to a number, and -0 is less than 0.
template <class Real>
Real least(Real a, Real b) {
    return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}
template <class Real>
Real greatest(Real a, Real b) {
    return std::isnan(b) || a > b || (a == b && !std::signbit(a)) ? a : b;
}

template <class T, class Real>
T toInteger(Real value) {
    constexpr auto lowest = static_cast<Real>(std::numeric_limits<T>::min());
    constexpr auto beyond = static_cast<Real>(std::numeric_limits<T>::max() + 1.0);
    if (!(value > lowest && value < beyond))
        return std::isnan(value) ? 0 : value > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
    return static_cast<T>(value);
}

/// The bit of v_cmp_class's mask: two NaNs, then from minus infinity through normal, denormal and zero to infinity.
template <class Real>
int classOf(Real value) {
    const BitsOf<Real> fraction = std::bit_cast<BitsOf<Real>>(value) & ((BitsOf<Real>{1} << fractionBits<Real>)-1);
    const int exponent = biasedExponent(value);
    if (std::isnan(value)) return static_cast<int>(fraction >> (fractionBits<Real> - 1));
    const int size = exponent == 0 ? (fraction == 0 ? 0 : 1) : exponent <= 2 * exponentBias<Real> ? 2 : 3;
    return std::signbit(value) ? 5 - size : 6 + size;
}

/// A card's reciprocals and roots of doubles are only as good as a float, and the code must refine them.
double roughly(double value) {
    constexpr Wide lostBits = (Wide{1} << 29) - 1;
    return std::bit_cast<double>(std::bit_cast<Wide>(value) & ~lostBits);
}

/// The angle of v_sin and v_cos is in turns.
double radiansOf(float turns) { return 2 * std::numbers::pi * (turns - std::rint(double{turns})); }

template <class Real>
void addComparisons(VectorOpcodes& table, const char* type) {
    const auto name = [&](const std::string& relation) { return fmt::format("v_cmp_{}_{}", relation, type); };
    const auto addWithOpposite = [&]<class F>(const char* relation, const char* opposite, F) {
        table.add(name(relation), [](Real a, Real b) { return F()(a, b); });
        table.add(name(opposite), [](Real a, Real b) { return !F()(a, b); });
    };
    addWithOpposite("lt", "nlt", std::less<>());
    addWithOpposite("le", "nle", std::less_equal<>());
    addWithOpposite("gt", "ngt", std::greater<>());
    addWithOpposite("ge", "nge", std::greater_equal<>());
    addWithOpposite("eq", "neq", std::equal_to<>());
    addWithOpposite("lg", "nlg", [](Real a, Real b) { return std::islessgreater(a, b); });
    addWithOpposite("u", "o", [](Real a, Real b) { return std::isunordered(a, b); });
    table.add(name("class"), [](Real a, Word classes) { return (classes >> classOf(a) & 1) != 0; });
}

template <class Real>
void addCommonOpcodes(VectorOpcodes& table, const char* type) {
    const auto name = [&](const char* operation) { return fmt::format("v_{}_{}", operation, type); };
    table.add(name("add"), [](Real a, Real b) { return a + b; });
    table.add(name("mul"), [](Real a, Real b) { return a * b; });
    table.add(name("fma"), name("fmac"), [](Real a, Real b, Real c) { return std::fma(a, b, c); });
    table.add(name("min"), [](Real a, Real b) { return least(a, b); });
    table.add(name("max"), [](Real a, Real b) { return greatest(a, b); });
    table.add(name("floor"), [](Real a) { return std::floor(a); });
    table.add(name("ceil"), [](Real a) { return std::ceil(a); });
    table.add(name("trunc"), [](Real a) { return std::trunc(a); });
    table.add(name("rndne"), [](Real a) { return std::rint(a); });
    table.add(name("fract"),
              [](Real a) { return std::min(a - std::floor(a), 1 - std::numeric_limits<Real>::epsilon() / 2); });
    table.add(name("ldexp"), [](Real a, Int exponent) { return std::ldexp(a, exponent); });
    table.add(name("frexp_mant"), [](Real a) {
        int exponent = 0;
        return std::frexp(a, &exponent);
    });
    table.add(name("frexp_exp_i32"), [](Real a) { return a == 0 || !std::isfinite(a) ? 0 : std::ilogb(a) + 1; });
    table.add(name("div_scale"), [](Real a, Real b, Real c) { return scaleForDivision(a, b, c); });
    table.add(name("div_fmas"),
              [](Real a, Real b, Real c, bool isScaled) { return finishDivision(a, b, c, isScaled); });
    table.add(name("div_fixup"), [](Real a, Real b, Real c) { return fixDivision(a, b, c); });
    table.add(name("cvt_i32"), [](Real a) { return toInteger<Int>(a); });
    table.add(name("cvt_u32"), [](Real a) { return toInteger<Word>(a); });
    table.add(fmt::format("v_cvt_{}_i32", type), [](Int a) { return static_cast<Real>(a); });
    table.add(fmt::format("v_cvt_{}_u32", type), [](Word a) { return static_cast<Real>(a); });
    addComparisons<Real>(table, type);
}

template <int Byte>
constexpr auto byteToFloat = [](Word a) { return static_cast<float>(a >> 8 * Byte & 0xFF); };

void addSingleOpcodes(VectorOpcodes& table) {
    table.add("v_sub_f32", [](float a, float b) { return a - b; });
    table.add("v_subrev_f32", [](float a, float b) { return b - a; });
    // The constant of the forms with k stands where it is used.
    table.add("v_fmaak_f32", "v_fmamk_f32", [](float a, float b, float c) { return std::fma(a, b, c); });
    const auto roundedTwice = [](float a, float b, float c) { return a * b + c; };
    for (const char* name : {"v_mad_f32", "v_mac_f32", "v_madak_f32", "v_madmk_f32"}) table.add(name, roundedTwice);
    table.add("v_min3_f32", [](float a, float b, float c) { return least(least(a, b), c); });
    table.add("v_max3_f32", [](float a, float b, float c) { return greatest(greatest(a, b), c); });
    table.add("v_minmax_f32", [](float a, float b, float c) { return greatest(least(a, b), c); });
    table.add("v_maxmin_f32", [](float a, float b, float c) { return least(greatest(a, b), c); });
    table.add("v_med3_f32", [](float a, float b, float c) {
        if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return least(least(a, b), c);
        return greatest(least(a, b), least(greatest(a, b), c));
    });
    table.add("v_cvt_flr_i32_f32", "v_cvt_floor_i32_f32", [](float a) { return toInteger<Int>(std::floor(a)); });
    table.add("v_cvt_rpi_i32_f32", "v_cvt_nearest_i32_f32",
              [](float a) { return toInteger<Int>(std::floor(a + 0.5F)); });
    table.add("v_cvt_f32_ubyte0", byteToFloat<0>);
    table.add("v_cvt_f32_ubyte1", byteToFloat<1>);
    table.add("v_cvt_f32_ubyte2", byteToFloat<2>);
    table.add("v_cvt_f32_ubyte3", byteToFloat<3>);

    const auto addFunction = [&](const char* name, auto function) {
        table.add(name, function).unit = Unit::transcendental;
    };
    for (const char* name : {"v_rcp_f32", "v_rcp_iflag_f32"}) addFunction(name, [](float a) { return 1 / a; });
    addFunction("v_sqrt_f32", [](float a) { return std::sqrt(a); });
    addFunction("v_rsq_f32", [](float a) { return static_cast<float>(1 / std::sqrt(double{a})); });
    addFunction("v_exp_f32", [](float a) { return std::exp2(a); });
    addFunction("v_log_f32", [](float a) { return std::log2(a); });
    addFunction("v_sin_f32", [](float a) { return static_cast<float>(std::sin(radiansOf(a))); });
    addFunction("v_cos_f32", [](float a) { return static_cast<float>(std::cos(radiansOf(a))); });
}

}  // namespace

void addFloatOpcodes(VectorOpcodes& table) {
    addCommonOpcodes<float>(table, "f32");
    addCommonOpcodes<double>(table, "f64");
    addSingleOpcodes(table);
    table.add("v_cvt_f32_f64", [](double a) { return static_cast<float>(a); });
    table.add("v_cvt_f64_f32", [](float a) { return double{a}; });
    table.add("v_rcp_f64", [](double a) { return roughly(1 / a); });
    table.add("v_rsq_f64", [](double a) { return roughly(1 / std::sqrt(a)); });
    table.add("v_sqrt_f64", [](double a) { return roughly(std::sqrt(a)); });
    table.add("v_trig_preop_f64", [](double a, Word segment) { return segmentOfTwoOverPi(a, segment); });
}

}  // namespace simulator
