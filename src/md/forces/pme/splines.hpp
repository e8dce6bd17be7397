#pragma once

#include <array>

#include "base/qualifiers.hpp"

// Cardinal B-splines. An atom a fraction t of a cell past grid point g has weights on the points g to g + order - 1.
namespace wavemd::md {

inline constexpr int highestPmeOrder = 12;

template <class Real, int capacity>
struct Spline {
    std::array<Real, capacity> weights;
    std::array<Real, capacity> slopes;  // d weight / dt
};

template <class Real>
WAVEMD_HOST_DEVICE Spline<Real, 4> cubicSpline(Real t) {
    const Real s = 1 - t;
    constexpr float sixth = 1.F / 6;
    constexpr float twoThirds = 2.F / 3;
    return {
        {s * s * s * sixth, t * t * (0.5F * t - 1) + twoThirds, s * s * (0.5F * s - 1) + twoThirds, t * t * t * sixth},
        {-0.5F * s * s, t * (1.5F * t - 2), s * (2 - 1.5F * s), 0.5F * t * t}};
}

/// Above the cubic spline, by the recursion of Cox and de Boor.
template <int order, class Real>
WAVEMD_HOST_DEVICE Spline<Real, order> splineOf(const Real& t) {
    if constexpr (order == 3) {
        const Real s = 1 - t;
        return {{0.5F * s * s, t * s + 0.5F, 0.5F * t * t}, {t - 1, s - t, t}};
    } else if constexpr (order == 4) {
        return cubicSpline(t);
    } else {
        constexpr int degree = order - 1;
        const Spline<Real, degree> lower = splineOf<degree>(t);
        Spline<Real, order> spline;
        spline.weights[0] = spline.slopes[0] = 0;
        WAVEMD_UNROLL
        for (int k = 0; k < degree; ++k) {
            const Real share = lower.weights[k] * ((static_cast<float>(k + 1) - t) * (1.F / degree));
            spline.weights[k] = spline.weights[k] + share;
            spline.slopes[k] = spline.slopes[k] - lower.weights[k];
            spline.weights[k + 1] = lower.weights[k] * ((t + static_cast<float>(degree - k - 1)) * (1.F / degree));
            spline.slopes[k + 1] = lower.weights[k];
        }
        return spline;
    }
}

/// The same for an order that is chosen at run time. Its loops have fixed bounds, so that a GPU needs only registers.
template <class Real>
WAVEMD_HOST_DEVICE Spline<Real, highestPmeOrder> splineOfOrder(int order, Real t) {
    Spline<Real, highestPmeOrder> spline{{1}, {}};
    WAVEMD_UNROLL
    for (int degree = 1; degree < highestPmeOrder; ++degree) {
        if (degree >= order) break;
        const Real perDegree = 1 / static_cast<Real>(degree);
        WAVEMD_UNROLL
        for (int k = degree; k >= 0; --k) {
            const Real left = k > 0 ? spline.weights[k - 1] : 0;
            const Real here = spline.weights[k];
            spline.slopes[k] = left - here;
            spline.weights[k] =
                ((t + static_cast<Real>(degree - k)) * left + (static_cast<Real>(k + 1) - t) * here) * perDegree;
        }
    }
    return spline;
}

}  // namespace wavemd::md
