#include "md/forces/pairs/ewald_fit.hpp"

#include <cmath>
#include <valarray>
#include <vector>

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

/// Minimises |weight (P / Q - values)| through linear problems in P - values Q, each divided by the last Q
/// (Sanathanan and Koerner). Returns the largest weighted error of the result in single precision.
template <int m, int n>
double fitRational(const Samples& s, const Samples& values, const Samples& weight, Rational<m, n>& result) {
    std::vector<double> c;  // P's coefficients from s^0 up, then Q's from s^1 up; Q(0) = 1
    Samples denominator(1., s.size());
    constexpr int rounds = 10;
    for (int round = 0; round < rounds; ++round) {
        const Samples scale = weight / denominator;
        std::vector<Samples> columns;
        for (int k = 0; k <= m; ++k) columns.emplace_back(scale * std::pow(s, 1. * k));
        for (int k = 1; k <= n; ++k) columns.emplace_back(-scale * values * std::pow(s, 1. * k));
        c = leastSquares(columns, scale * values);
        denominator = 1;
        for (int k = 1; k <= n; ++k) denominator += c[m + k] * std::pow(s, 1. * k);
    }
    for (int k = 0; k < m; ++k) result.numerator[m - 1 - k] = static_cast<float>(c[k] / c[m]);
    for (int k = 0; k <= n; ++k) result.denominator[n - k] = static_cast<float>((k == 0 ? 1 : c[m + k]) / c[m]);

    if (!(denominator.min() > 0)) return HUGE_VAL;  // a pole
    double largest = 0;
    for (std::size_t i = 0; i < s.size(); ++i) {
        const auto at = static_cast<float>(s[i]);
        largest = std::max(largest, weight[i] * std::abs(result.above(at) / result.below(at) - values[i]));
    }
    return largest;
}

}  // namespace

std::optional<EwaldFit> fitEwald(double beta, double cutOff) {
    constexpr int count = 400;
    Samples r(count);
    Samples forceOverR(count);
    Samples energy(count);
    for (int i = 0; i < count; ++i) {
        r[i] = cutOff * (i + 1) / count;
        const PairTerm<double> exact = ewaldMeshPart(r[i] * r[i], beta);
        forceOverR[i] = exact.forceOverR;
        energy[i] = exact.energy;
    }
    EwaldFit fit{};
    const double forceError = std::max(fitRational(r * r, forceOverR, r, fit.forceOverR),
                                       fitRational(r * r, forceOverR, r, fit.finerForceOverR));
    const double energyError = fitRational(r * r, energy, Samples(1., count), fit.energy);
    const double droppedForce = 1 / (cutOff * cutOff) - cutOff * forceOverR[count - 1];
    const double droppedEnergy = 1 / cutOff - energy[count - 1];
    // A loose ewald-rtol must not let the forces stray from the exact ones: the limit is that of the default, 1e-5.
    const double allowedForce = std::min(droppedForce, 2e-4 / (cutOff * cutOff)) / 4;
    const double allowedEnergy = std::min(droppedEnergy, 1e-5 / cutOff) / 4;
    if (forceError <= allowedForce && energyError <= allowedEnergy) return fit;
    return std::nullopt;
}

}  // namespace wavemd::md
