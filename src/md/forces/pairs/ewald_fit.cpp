#include "md/forces/pairs/ewald_fit.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <valarray>
#include <vector>

#include "base/error.hpp"
#include "md/model/pair_formulas.hpp"

namespace wavemd::md {
namespace {

using Samples = std::valarray<double>;

/// The weights of `columns` whose sum is nearest to `target`, by modified Gram-Schmidt.
std::vector<double> leastSquares(std::vector<Samples> columns, const Samples& target) {
    const int count = static_cast<int>(columns.size());
    columns.push_back(target);
    std::vector<std::vector<double>> shares(count, std::vector<double>(count + 1));
    for (int i = 0; i < count; ++i) {
        for (int j = i + 1; j <= count; ++j) {
            shares[i][j] = (columns[i] * columns[j]).sum() / (columns[i] * columns[i]).sum();
            columns[j] -= shares[i][j] * columns[i];
        }
    }
    std::vector<double> weights(count);
    for (int i = count - 1; i >= 0; --i) {
        weights[i] = shares[i][count];
        for (int j = i + 1; j < count; ++j) weights[i] -= shares[i][j] * weights[j];
    }
    return weights;
}

/// The mesh part's force over r, in units in which the cut-off is 1.
struct Curve {
    static constexpr int count = 400;

    explicit Curve(double beta) {
        for (int i = 0; i < count; ++i) {
            r[i] = (i + 1.) / count;
            forceOverR[i] = ewaldMeshPart(r[i] * r[i], beta).forceOverR;
        }
    }

    Samples r = Samples(count), forceOverR = Samples(count);
};

/// Minimises the error of the force r (P / Q + offset), with P of degree m and Q of degree n, through linear problems
/// in P - (forceOverR - offset) Q, each divided by the last Q (Sanathanan and Koerner). Returns the largest error of
/// the result in single precision, in the curve's units.
template <class Fit>
double fitRational(const Curve& curve, double cutOff, int m, int n, bool withOffset, Fit& result) {
    std::vector<Samples> powers{Samples(1., Curve::count)};
    for (int k = 1; k <= n; ++k) powers.emplace_back(powers.back() * curve.r * curve.r);
    std::vector<double> c;  // P's coefficients from s^0 up, then Q's from s^1 up; Q(0) = 1
    Samples denominator = powers[0];
    double offset = 0;
    constexpr int rounds = 10, roundsBeforeOffset = 3;
    for (int round = 0; round < rounds; ++round) {
        const Samples scale = curve.r / denominator;
        const Samples rest = scale * (curve.forceOverR - offset);
        std::vector<Samples> columns;
        for (int k = 0; k <= m; ++k) columns.emplace_back(scale * powers[k]);
        for (int k = 1; k <= n; ++k) columns.emplace_back(-rest * powers[k]);
        const bool movesOffset = withOffset && round >= roundsBeforeOffset;
        if (movesOffset) columns.push_back(curve.r);
        c = leastSquares(columns, rest);
        if (movesOffset) offset += c.back();
        denominator = 1;
        for (int k = 1; k <= n; ++k) denominator += c[m + k] * powers[k];
    }
    // The factor cutOff^n, which cancels, puts the coefficients in the middle of a float's range.
    result = {.offset = static_cast<float>(offset / std::pow(cutOff, 3))};
    for (int k = 0; k <= m; ++k)
        result.above.coefficients.rbegin()[k] = static_cast<float>(c[k] * std::pow(cutOff, n - 2 * k - 3));
    for (int k = 0; k <= n; ++k) {
        result.below.coefficients.rbegin()[k] =
            static_cast<float>((k == 0 ? 1 : c[m + k]) * std::pow(cutOff, n - 2 * k));
    }

    double largest = 0;
    for (int i = 0; i < Curve::count; ++i) {
        const auto s = static_cast<float>(powers[1][i] * cutOff * cutOff);
        const double found = std::pow(cutOff, 3) * (result.above(s) / result.below(s) + result.offset);
        if (!std::isfinite(found) || denominator[i] <= 0) return HUGE_VAL;  // out of range, or past a pole
        largest = std::max(largest, curve.r[i] * std::abs(found - curve.forceOverR[i]));
    }
    return largest;
}

}  // namespace

EwaldFit fitEwald(double beta, double cutOff) {
    const Curve curve(beta * cutOff);
    // A loose ewald-rtol must not let the forces stray from the exact ones: the limit is that of the default, 1e-5.
    constexpr double mostError = 2e-4 / 4;
    const double dropped = 1 - curve.forceOverR[Curve::count - 1];
    EwaldFit fit{};
    fit.coarseSuffices = fitRational(curve, cutOff, 2, 4, true, fit.coarse) <= std::min(dropped / 4, mostError);

    // A higher degree than the curve needs can put a pole and a zero between two samples. The largest force,
    // whose rounding is the aim, is 0.43 beta^2.
    const double rounding =
        1.5 * std::numeric_limits<float>::epsilon() * std::max(1., 0.43 * std::pow(beta * cutOff, 2));
    double error = HUGE_VAL;
    for (int degree = 1; degree <= 5 && error > rounding; ++degree) {
        decltype(fit.fine) next{};
        if (const double nextError = fitRational(curve, cutOff, degree, degree + 1, false, next); nextError < error) {
            error = nextError;
            fit.fine = next;
        }
    }
    if (error > mostError) {
        throw Error(fmt::format("An ewald-rtol of {:.2g} with an rcoulomb of {:g} nm is beyond single precision.",
                                std::erfc(beta * cutOff), cutOff));
    }
    return fit;
}

}  // namespace wavemd::md
