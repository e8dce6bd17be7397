#include "support/comparisons.hpp"

#include <sstream>

namespace wavemd::test {
namespace {

std::string text(const Double3& v) {
    std::ostringstream out;
    out.precision(9);
    out << '(' << v.x << ", " << v.y << ", " << v.z << ')';
    return out.str();
}

}  // namespace

template <class Real>
testing::AssertionResult withinBounds(const std::vector<Vec3<Real>>& got, const std::vector<Double3>& expected,
                                      const std::vector<double>& bounds) {
    if (got.size() != expected.size() || bounds.size() != expected.size()) {
        return testing::AssertionFailure() << got.size() << " vectors, expected " << expected.size();
    }
    int failures = 0;
    std::size_t worst = 0;
    double worstExcess = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
        const double excess = norm(got[i].template as<double>() - expected[i]) - bounds[i];
        if (excess <= 0) continue;
        ++failures;
        if (std::isnan(excess) || excess > worstExcess) {
            worst = i;
            worstExcess = excess;
        }
    }
    if (failures == 0) return testing::AssertionSuccess();
    return testing::AssertionFailure() << failures << " of " << got.size() << " are off; element " << worst << " is "
                                       << text(got[worst].template as<double>()) << ", expected "
                                       << text(expected[worst]) << " within " << bounds[worst];
}
template testing::AssertionResult withinBounds(const std::vector<Float3>&, const std::vector<Double3>&,
                                               const std::vector<double>&);
template testing::AssertionResult withinBounds(const std::vector<Double3>&, const std::vector<Double3>&,
                                               const std::vector<double>&);

testing::AssertionResult within(const Tensor& got, const Tensor& expected, double bound) {
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
            if (std::abs(got[row][column] - expected[row][column]) <= bound) continue;
            return testing::AssertionFailure() << "row " << row << " is " << text(got[row]) << ", expected "
                                               << text(expected[row]) << " within " << bound;
        }
    }
    return testing::AssertionSuccess();
}

double rootMeanSquare(const std::vector<Double3>& vectors) {
    double sum = 0;
    for (const Double3& v : vectors) sum += norm2(v);
    return std::sqrt(sum / static_cast<double>(vectors.size()));
}

}  // namespace wavemd::test
