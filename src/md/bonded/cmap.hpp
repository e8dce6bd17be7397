#pragma once

#include "md/bonded/formulas.hpp"

namespace wavemd::md {

template <class Real>
struct CmapTerm {
    Real energy;
    Links<Real, 4> gradient;
};

/// The cubic from 0 to 1 that has the values and slopes of both ends.
template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> hermite(Real t, const Curve<Real>& from, const Curve<Real>& to) {
    const Real rise = to.value - from.value;
    const Real quadratic = 3 * rise - 2 * from.slope - to.slope;
    const Real cubic = from.slope + to.slope - 2 * rise;
    return {from.value + t * (from.slope + t * (quadratic + t * cubic)),
            from.slope + t * (2 * quadratic + 3 * t * cubic)};
}

template <class Real>
struct GridInterval {
    int low, high;
    Real fraction;
};

template <class Real>
WAVEMD_HOST_DEVICE GridInterval<Real> cmapInterval(Real angle, int size) {
    const Real place = (angle * Real(std::numbers::inv_pi / 2) + Real(0.5)) * Real(size);
    const int low = place > 0 ? std::min(static_cast<int>(place), size - 1) : 0;
    return {low, low + 1 == size ? 0 : low + 1, place - Real(low)};
}

/// The bicubic surface over two dihedrals in a row. `pointAt(i size + j)` gives a point of cmapPoints().
template <class Real, class PointAt>
WAVEMD_HOST_DEVICE CmapTerm<Real> cmapTerm(const Links<Real, 4>& links, int size, const PointAt& pointAt) {
    const Twist<Real> phi = twistOf(links[0], links[1], links[2]);
    const Twist<Real> psi = twistOf(links[1], links[2], links[3]);
    const GridInterval<Real> row = cmapInterval(phi.angle(), size);
    const GridInterval<Real> column = cmapInterval(psi.angle(), size);
    std::array<Curve<Real>, 2> energies;  // along psi, on the two rows
    std::array<Curve<Real>, 2> phiSlopes;
    WAVEMD_UNROLL
    for (int side = 0; side < 2; ++side) {
        const int first = (side == 0 ? row.low : row.high) * size;
        const Vec4<Real> from = pointAt(first + column.low);
        const Vec4<Real> to = pointAt(first + column.high);
        energies[side] = hermite<Real>(column.fraction, {from.x, from.z}, {to.x, to.z});
        phiSlopes[side] = hermite<Real>(column.fraction, {from.y, from.w}, {to.y, to.w});
    }
    const Curve<Real> v =
        hermite<Real>(row.fraction, {energies[0].value, phiSlopes[0].value}, {energies[1].value, phiSlopes[1].value});
    const Curve<Real> psiSlope =
        hermite<Real>(row.fraction, {energies[0].slope, phiSlopes[0].slope}, {energies[1].slope, phiSlopes[1].slope});
    const Real pointsPerRadian = Real(size) * Real(std::numbers::inv_pi / 2);
    const Real byPhi = v.slope * pointsPerRadian;
    const Real byPsi = psiSlope.value * pointsPerRadian;
    return {v.value,
            {phi.gradient[0] * byPhi, phi.gradient[1] * byPhi + psi.gradient[0] * byPsi,
             phi.gradient[2] * byPhi + psi.gradient[1] * byPsi, psi.gradient[2] * byPsi}};
}

/// V, dV/dphi, dV/dpsi and d2V/dphi dpsi at each point, with the grid's spacing as the unit of angle.
template <class Real>
std::vector<Vec4<Real>> cmapPoints(const CmapGrid& grid) {
    const double spacing = 360. / grid.size;
    std::vector<Vec4<Real>> points;
    for (std::size_t at = 0; at < grid.values.size(); at += 4) {
        points.push_back({Real(grid.values[at]), Real(grid.values[at + 1] * spacing),
                          Real(grid.values[at + 2] * spacing), Real(grid.values[at + 3] * spacing * spacing)});
    }
    return points;
}

}  // namespace wavemd::md
