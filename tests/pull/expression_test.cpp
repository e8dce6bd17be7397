#include <fmt/format.h>
#include <muParser.h>

#include <array>
#include <cmath>

#include "pull/rig.hpp"

namespace wavemd::pull::test {
namespace {

using Variables = std::array<double, 3>;
constexpr Variables variableValues{0.75, 1.25, 0.5};  // x1, x2 and t

template <std::size_t Count>
const char* pick(std::uint64_t& seed, const std::array<const char*, Count>& choices) {
    return choices[static_cast<std::size_t>((draw(seed) + 1) / 2 * Count)];
}

std::string randomExpression(std::uint64_t& seed, int depth) {
    if (depth == 0) return pick(seed, std::array{"x1", "x2", "t", "0.3", "_pi", "x1^2", "x2^3", "t^4", "3*x1", "2-x2"});
    const char* form = pick(
        seed, std::array{"{0}+{1}",       "{0}-{1}",          "{0}*{1}",          "{0}/({1})",      "({0})^({1})",
                         "(-({0}))",      "(+({0}))",         "({0}<{1}?{2}:t)",  "({0}>={1})+{2}", "({0}>{1}&&{2})",
                         "({0}<={1}||0)", "({0}!={1})",       "({0}=={0})*{1}",   "sin({0})",       "cos({0})",
                         "tan({0})",      "asin({0})",        "acos({0})",        "atan({0})",      "sinh({0})",
                         "cosh({0})",     "tanh({0})",        "asinh({0})",       "acosh({0})",     "atanh({0})",
                         "log({0})",      "ln({0})",          "log2({0})",        "log10({0})",     "exp({0})",
                         "sqrt({0})",     "abs({0})",         "sign({0})*{1}",    "rint({0})+{1}",  "atan2({0},{1})",
                         "min({0},{1})",  "max({0},{1},{2})", "sum({0},{1},{2})", "avg({0},{1})",   "max({0})"});
    const std::array parts{randomExpression(seed, depth - 1), randomExpression(seed, depth - 1),
                           randomExpression(seed, depth - 1)};
    return fmt::format(fmt::runtime(form), parts[0], parts[1], parts[2]);
}

class MuParserFunction {
public:
    explicit MuParserFunction(const std::string& text) {
        parser_.DefineVar("x1", values_.data());
        parser_.DefineVar("x2", &values_[1]);
        parser_.DefineVar("t", &values_[2]);
        parser_.SetExpr(text);
    }

    double at(int variable = 0, double offset = 0) {
        values_ = variableValues;
        values_[variable] += offset;
        return parser_.Eval();
    }
    double slope(int variable, double step) { return (at(variable, step) - at(variable, -step)) / (2 * step); }

    /// Whether differences are a fair judge here: the value is moderate, and no slope turns or bends sharply.
    bool isTame() {
        const auto smooth = [&](int variable) {
            return std::abs(at(variable, 1e-4) - 2 * at() + at(variable, -1e-4)) < 1e-6 &&
                   std::abs(slope(variable, 1e-4) - slope(variable, 2e-4)) < 1e-5;
        };
        return std::abs(at()) < 100 && smooth(0) && smooth(1) && smooth(2);
    }

private:
    Variables values_{};
    mu::Parser parser_;
};

void expectMuParser(const Backend& backend, const std::string& text) {
    Scene scene;
    scene.system.settings.startTime = variableValues[2];
    scene.addGroup({variableValues[0], variableValues[1], 0}, 1);
    for (const Double3& axis : {Double3{1, 0, 0}, Double3{0, 1, 0}}) {
        CoordinateSettings& variable = scene.addCoordinate(Geometry::direction, {0, 1}, 0);
        variable.direction = axis;
        variable.forceConstant = 0;
    }
    CoordinateSettings& result = scene.addCoordinate(Geometry::transformation, {}, 0);
    result.expression = text;
    result.potential = Potential::constantForce;
    result.forceConstant = -1;

    Rig rig(backend, scene);
    rig.evaluate(0, scene.positions());
    const Row row = rig.rows().at(0);
    MuParserFunction function(text);
    // Values up to 100 pass a few dozen roundings of 1e-16, which tame slopes amplify less than a hundredfold.
    constexpr double valueError = 1e-10;
    // isTame() bounds the truncation at h = 1e-4 by 1e-5 / 3, and so at 1e-5 by 3e-8. Rounding adds 1e-12 / h.
    constexpr double slopeError = 2e-7;
    EXPECT_NEAR(row.coordinates[2].observed.value, function.at(), valueError) << text;
    EXPECT_NEAR(row.coordinates[0].force, function.slope(0, 1e-5), slopeError) << text;
    EXPECT_NEAR(row.coordinates[1].force, function.slope(1, 1e-5), slopeError) << text;
    EXPECT_NEAR(rig.state().coordinates[2].power, -function.slope(2, 1e-5), slopeError) << text;
}

WAVEMD_ON_EVERY_BACKEND(PullExpressions);

TEST_P(PullExpressions, RandomOnesMatchMuParser) {
    std::uint64_t seed = 3;
    int tested = 0;
    for (int attempt = 0; attempt < 300; ++attempt) {
        const std::string text = randomExpression(seed, 1 + attempt % 3);
        if (!MuParserFunction(text).isTame()) continue;
        expectMuParser(GetParam(), text);
        ++tested;
    }
    EXPECT_GT(tested, 150);
}

TEST_P(PullExpressions, TheOddCornersOfTheLanguageMatchMuParser) {
    for (const char* text :
         {"2", "x2", "-x1^2", "2^-x1", "2^x1^x2", "(x1-2)^2", "(x1-2)^5", "x1,x2*t", "x1=x2*2,x1*x1", "x2=x1*t,x2+1,x2",
          "(x1>1?(x2=3):(x1=x2^2))+x1*x2", "x1<1?x2:sqrt(-x1)", "x1>1?log(-x2):x2>1?t*x1:2", "0.5&&1"}) {
        expectMuParser(GetParam(), text);
    }
}

TEST_P(PullExpressions, LengthIsNoLimit) {
    std::string text = "x1";
    for (int k = 1; k <= 300; ++k) text = fmt::format("sin(x2*{})/{}+({})*0.9", k % 3, k, text);
    expectMuParser(GetParam(), text);
}

}  // namespace
}  // namespace wavemd::pull::test
