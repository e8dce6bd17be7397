#include "md/update/integration/move.hpp"

#include <numbers>

namespace wavemd::md {

std::vector<float> makeNoiseTable() {
    constexpr std::size_t half = noiseTableSize / 2;
    std::vector<double> quantiles(half);
    double x = 0;
    double variance = 0;
    for (std::size_t i = 0; i < half; ++i) {
        const double share = (static_cast<double>(i) + 0.5) / half;
        for (int iteration = 0; iteration < 6; ++iteration) {  // Newton's method, from the quantile before
            x -= (std::erf(x / std::numbers::sqrt2) - share) * std::exp(x * x / 2) * std::sqrt(std::numbers::pi / 2);
        }
        quantiles[i] = x;
        variance += x * x / half;
    }
    std::vector<float> table;
    for (const double quantile : quantiles) {
        const auto value = static_cast<float>(quantile / std::sqrt(variance));
        table.insert(table.end(), {value, -value});
    }
    return table;
}

}  // namespace wavemd::md
