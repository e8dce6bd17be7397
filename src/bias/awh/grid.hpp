#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/qualifiers.hpp"

namespace wavemd::awh {

inline constexpr int mostDimensions = 4;
using Values = std::array<double, mostDimensions>;
using Indices = std::array<int, mostDimensions>;

/// Evenly spaced umbrellas along a pull coordinate, or the lambda states. The default stands for a dimension not in
/// use.
struct Axis {
    static constexpr int neighbourhood = 11;  // points, which are up to sigma apart

    int coordinate = -1;  // of the pull code
    bool isLambda = false;
    int points = 1, pointsInPeriod = 0;
    double origin = 0, spacing = 1, period = 0;
    double forceConstant = 0;

    WAVEMD_HOST_DEVICE double wrapped(double x) const {
        return period > 0 ? x - period * std::floor(x / period + 0.5) : x;
    }
    WAVEMD_HOST_DEVICE double valueAt(int index) const { return origin + index * spacing; }

    /// The nearest point if the axis went on, which it does not below 0 in a period.
    WAVEMD_HOST_DEVICE double stepsTo(double x) const {
        const double steps = spacing > 0 ? std::rint(wrapped(x - origin) / spacing) : 0;
        return steps < 0 ? steps + pointsInPeriod : steps;
    }
    WAVEMD_HOST_DEVICE bool covers(double x) const { return stepsTo(x) >= 0 && stepsTo(x) < points; }
    WAVEMD_HOST_DEVICE int nearest(double x) const {
        const double steps = stepsTo(x);
        if (!(steps >= 0) || (period > 0 && pointsInPeriod - steps < steps - (points - 1))) return 0;
        return static_cast<int>(std::min(steps, points - 1.));
    }

    WAVEMD_HOST_DEVICE int width() const { return isLambda || points < neighbourhood ? points : neighbourhood; }
    /// The `k`th of the width() points around one, or -1 where the axis has none.
    WAVEMD_HOST_DEVICE int neighbour(int centre, int k) const {
        int index = isLambda ? k : centre - width() / 2 + k;
        if (index < 0 || index >= points) index += index < 0 ? pointsInPeriod : -pointsInPeriod;
        return index >= 0 && index < points ? index : -1;
    }
};

/// The last axis runs fastest.
struct Grid {
    std::array<Axis, mostDimensions> axes;
    int dimensions = 0;
    int points = 1, neighbours = 1;  // the products of the axes' points and widths

    WAVEMD_HOST_DEVICE Indices nearest(const Values& values) const {
        Indices indices{};
        WAVEMD_UNROLL
        for (int d = 0; d < mostDimensions; ++d) indices[d] = axes[d].nearest(values[d]);
        return indices;
    }

    /// -1 if an index is.
    WAVEMD_HOST_DEVICE int pointAt(const Indices& indices) const {
        int point = 0;
        WAVEMD_UNROLL
        for (int d = 0; d < mostDimensions; ++d)
            point = point < 0 || indices[d] < 0 ? -1 : point * axes[d].points + indices[d];
        return point;
    }

    WAVEMD_HOST_DEVICE Indices indicesOf(int point) const {
        Indices indices{};
        WAVEMD_UNROLL
        for (int d = mostDimensions - 1; d >= 0; point /= axes[d--].points) indices[d] = point % axes[d].points;
        return indices;
    }

    WAVEMD_HOST_DEVICE Indices neighbour(const Indices& centre, int n) const {
        Indices indices{};
        WAVEMD_UNROLL
        for (int d = mostDimensions - 1; d >= 0; n /= axes[d--].width())
            indices[d] = axes[d].neighbour(centre[d], n % axes[d].width());
        return indices;
    }

    Values valuesAt(const Indices& indices) const {
        Values values{};
        for (int d = 0; d < mostDimensions; ++d) values[d] = axes[d].wrapped(axes[d].valueAt(indices[d]));
        return values;
    }

    /// -1 without one.
    int lambdaAxis() const {
        const auto* const found = std::ranges::find(axes, true, &Axis::isLambda);
        return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
    }
};

struct Umbrella {
    double energy = 0;
    Values force{};
};

WAVEMD_HOST_DEVICE Umbrella umbrellaAt(const Grid& grid, const Indices& centre, const Values& values) {
    Umbrella umbrella;
    WAVEMD_UNROLL
    for (int d = 0; d < mostDimensions; ++d) {
        const Axis& axis = grid.axes[d];
        const double deviation = axis.wrapped(values[d] - axis.valueAt(centre[d]));
        umbrella.force[d] = -axis.forceConstant * deviation;
        umbrella.energy += axis.forceConstant * deviation * deviation / 2;
    }
    return umbrella;
}

}  // namespace wavemd::awh
