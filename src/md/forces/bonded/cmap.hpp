#pragma once

#include "md/forces/bonded/formulas.hpp"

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

/// The bicubic surface over two dihedrals in a row: cmapPlace() finds the square, and cmapTerm() takes its corners.
template <class Real>
struct CmapPlace {
    Twist<Real> phi, psi;
    Real alongPhi, alongPsi;     // from 0 to 1
    std::array<int, 4> corners;  // indices into cmapPoints(); psi runs fastest
    Real pointsPerRadian;
};

template <class Real>
WAVEMD_HOST_DEVICE CmapPlace<Real> cmapPlace(const Links<Real, 4>& links, int size) {
    const Twist<Real> phi = twistOf(links[0], links[1], links[2]);
    const Twist<Real> psi = twistOf(links[1], links[2], links[3]);
    const GridInterval<Real> row = cmapInterval(phi.angle(), size);
    const GridInterval<Real> column = cmapInterval(psi.angle(), size);
    return {phi,
            psi,
            row.fraction,
            column.fraction,
            {row.low * size + column.low, row.low * size + column.high, row.high * size + column.low,
             row.high * size + column.high},
            Real(size) * Real(std::numbers::inv_pi / 2)};
}

template <class Real>
WAVEMD_HOST_DEVICE CmapTerm<Real> cmapTerm(const CmapPlace<Real>& place, const std::array<Vec4<Real>, 4>& corners) {
    std::array<Curve<Real>, 2> energies;  // along psi, on the two rows
    std::array<Curve<Real>, 2> phiSlopes;
    WAVEMD_UNROLL
    for (std::size_t side = 0; side < 2; ++side) {
        const Vec4<Real>& from = corners[2 * side];
        const Vec4<Real>& to = corners[2 * side + 1];
        energies[side] = hermite<Real>(place.alongPsi, {from.x, from.z}, {to.x, to.z});
        phiSlopes[side] = hermite<Real>(place.alongPsi, {from.y, from.w}, {to.y, to.w});
    }
    const Curve<Real> v =
        hermite<Real>(place.alongPhi, {energies[0].value, phiSlopes[0].value}, {energies[1].value, phiSlopes[1].value});
    const Curve<Real> psiSlope =
        hermite<Real>(place.alongPhi, {energies[0].slope, phiSlopes[0].slope}, {energies[1].slope, phiSlopes[1].slope});
    const Links<Real, 3> byPhi = alongTwist(place.phi, {0, v.slope * place.pointsPerRadian}).gradient;
    const Links<Real, 3> byPsi = alongTwist(place.psi, {0, psiSlope.value * place.pointsPerRadian}).gradient;
    return {v.value, {byPhi[0], byPhi[1] + byPsi[0], byPhi[2] + byPsi[1], byPsi[2]}};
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
