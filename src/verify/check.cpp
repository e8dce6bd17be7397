#include "verify/check.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/error.hpp"

namespace wavemd::verify {

double Deviation::shareOfTolerance() const {
    if (found == expected) return 0;
    return std::isfinite(found - expected) && tolerance > 0 ? std::abs(found - expected) / tolerance : HUGE_VAL;
}

std::string Deviation::describe() const {
    return fmt::format("{}, element {}: expected {:.9g}, found {:.9g}, tolerance {:.3g}", quantity, element, expected,
                       found, tolerance);
}

Deviation worstDeviation(const Results& found, const Results& expected) {
    if (found.size() != expected.size()) throw Error("The results are incomplete.");
    Deviation worst;
    for (std::size_t q = 0; q < expected.size(); ++q) {
        const Quantity& want = expected[q];
        if (found[q].values.size() != want.values.size())
            throw Error("The results lack some of the " + want.name + ".");
        for (std::size_t i = 0; i < want.values.size(); ++i) {
            const Deviation here{{}, i, want.values[i], found[q].values[i], want.tolerance};
            if (here.shareOfTolerance() <= worst.shareOfTolerance()) continue;
            worst = here;
            worst.quantity = want.name;
        }
    }
    return worst;
}

double rootMeanSquare(std::span<const double> values) {
    double sum = 0;
    for (const double value : values) sum += value * value;
    return values.empty() ? 0 : std::sqrt(sum / static_cast<double>(values.size()));
}

double sumOfMagnitudes(std::span<const double> values) {
    double sum = 0;
    for (const double value : values) sum += std::abs(value);
    return sum;
}

bool matches(const std::string& pattern, const std::string& name) {
    std::string alternatives = "@(" + pattern + ")";
    std::ranges::replace(alternatives, ',', '|');
    return fnmatch(alternatives.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
}

bool Check::aimsAt(const std::string& kernel) const {
    return std::ranges::any_of(aims, [&](const std::string& pattern) { return matches(pattern, kernel); });
}

}  // namespace wavemd::verify
