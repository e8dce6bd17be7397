#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "base/vector.hpp"

// Predicates for EXPECT_TRUE. A failure names the worst element, and NaN always fails.
namespace wavemd::test {

inline constexpr double floatRounding = 0x1p-24;

/// |got[i] - expected[i]| <= bounds[i]. Real is float or double.
template <class Real>
testing::AssertionResult withinBounds(const std::vector<Vec3<Real>>& got, const std::vector<Double3>& expected,
                                      const std::vector<double>& bounds);

template <class Real>
testing::AssertionResult within(const std::vector<Vec3<Real>>& got, const std::vector<Double3>& expected,
                                double bound) {
    return withinBounds(got, expected, std::vector<double>(expected.size(), bound));
}

/// Element by element.
testing::AssertionResult within(const Tensor& got, const Tensor& expected, double bound);

double rootMeanSquare(const std::vector<Double3>& vectors);

template <class T>
testing::AssertionResult sameBits(const std::vector<T>& a, const std::vector<T>& b) {
    if (a.size() != b.size()) return testing::AssertionFailure() << "the sizes are " << a.size() << " and " << b.size();
    const auto* bytesA = reinterpret_cast<const char*>(a.data());
    const auto* bytesB = reinterpret_cast<const char*>(b.data());
    for (std::size_t at = 0; at < a.size() * sizeof(T); ++at) {
        if (bytesA[at] != bytesB[at]) return testing::AssertionFailure() << "element " << at / sizeof(T) << " differs";
    }
    return testing::AssertionSuccess();
}

}  // namespace wavemd::test
