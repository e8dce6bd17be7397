#pragma once

#include "bias/nmr/tables.hpp"
#include "md/forces/bonded/geometry.hpp"

// Distance restraints act on R = (sum of r^-6)^(-1/6) over their pairs, where each r^-3 may be a time average: Torda,
// Scheek and van Gunsteren, Chem. Phys. Lett. 157, 289 (1989).
//
// `Atoms` has between(pair), the vector from the second atom to the first, and push(pair, that vector, force on the
// first).
namespace wavemd::nmr {

template <class Real>
WAVEMD_HOST_DEVICE Real violationOf(Real distance, const DistanceRestraint<Real>& restraint) {
    return distance > restraint.high ? distance - restraint.high : std::fmin(distance - restraint.low, Real(0));
}

/// Returns the energy. With `records`, the step counts towards the averages.
template <class Real, template <class> class Span, class Atoms>
WAVEMD_HOST_DEVICE Real addDistanceRestraint(const Tables<Real, Span>& t, int index, bool records, const Atoms& atoms) {
    const DistanceRestraint<Real> restraint = t.distances[index];
    const auto [keep, gain] = t.distanceAveraging;
    const Real lack = Real(t.history.distanceLacks[index]) * keep;
    if (records) t.history.distanceLacks[index] = lack;
    Real sumNow = 0;
    Real sumAveraged = 0;
    WAVEMD_NO_UNROLL
    for (int pair = restraint.firstPair; pair < restraint.endPair; ++pair) {
        const Real r2 = norm2(atoms.between(t.pairs[pair]));
        const Real invR = md::inverseRoot(r2);
        const Real now = invR * invR * invR;
        const Real averaged = ((keep - lack) * Real(t.history.inverseCubes[pair]) + gain * now) / (1 - lack);
        if (records) t.history.inverseCubes[pair] = averaged;
        t.observed.distances[pair] = r2 * invR;
        t.observed.inverseCubes[pair] = averaged;
        sumNow += now * now;
        sumAveraged += averaged * averaged;
    }

    const Real distanceNow = md::inverseRoot(std::cbrt(sumNow));
    const Real distance = restraint.averaged ? md::inverseRoot(std::cbrt(sumAveraged)) : distanceNow;
    const Real violation = violationOf(distance, restraint);
    const Real violationNow = violationOf(distanceNow, restraint);
    const Real effective = restraint.mixed ? std::sqrt(std::fmax(violation * violationNow, Real(0))) : violation;
    const Real copies = restraint.share * Real(restraint.endPair - restraint.firstPair);
    t.observed.violations[index] = copies * std::abs(effective);

    const Real k = restraint.k * (1 - lack);
    const Real span = restraint.linearFrom - restraint.high;
    const Real slope = k * std::fmin(restraint.conservative ? effective : effective * restraint.share, span);
    WAVEMD_NO_UNROLL
    for (int pair = restraint.firstPair; pair < restraint.endPair && effective != 0; ++pair) {
        const Vec3<Real> r = atoms.between(t.pairs[pair]);
        const Real invR = md::inverseRoot(norm2(r));
        // dR/dr of the average, and of the present distances.
        const Real averaged = Real(t.observed.inverseCubes[pair]);
        const Real now = invR * invR * invR;
        Real weight = averaged * averaged / sumAveraged * distance * std::cbrt(averaged);
        if (restraint.mixed)
            weight = (violation * weight + violationNow * now * now / sumNow * distanceNow * invR) / (2 * effective);
        atoms.push(t.pairs[pair], r, r * (-slope * invR * (restraint.conservative ? weight : 1)));
    }
    const Real inside = std::fmin(violation, span);
    return copies * k * inside * (violation - inside / 2);
}

}  // namespace wavemd::nmr
