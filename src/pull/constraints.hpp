#pragma once

#include "pull/forces.hpp"

// SHAKE on the centres: each constraint pushes its two sites along its gradient from before the update.
namespace wavemd::pull {

template <class Data>
WAVEMD_DEVICE void locateMovedSite(const Data& data, int index, const SiteSums<double>& sums) {
    SiteState& site = data.siteStates[index];
    Frame<double> frame = site.frame;
    frame.anchor = site.location.centre;
    site.moved = locate(frame, sums).centre;
    site.shift = {};
}

template <class Data>
WAVEMD_DEVICE double inverseMassOf(const Data& data, int site) {
    return data.sites[site].inverseMass / data.siteStates[site].location.inertia;
}

/// The s nearest to 0 for which r + s `along` has the value `target`. For a distance, `along` is a unit vector, and s
/// solves s^2 + 2 (r . along) s + r^2 - target^2 = 0.
WAVEMD_HOST_DEVICE double stretchFor(Geometry geometry, const Double3& r, const Double3& along, double target) {
    const double projection = dot(r, along);
    if (geometry != Geometry::distance) return (target - projection) / norm2(along);
    const double excess = norm2(r) - target * target;
    const double root = std::sqrt(projection * projection - excess);
    return projection > 0 ? -excess / (projection + root) : root - projection;
}

/// Puts one constraint right, and says whether it already was so within the tolerance.
template <class Data, class Team>
WAVEMD_DEVICE bool correctConstraint(const Data& data, const Team& team, int index, const md::Box<double>& box,
                                     double time, bool lastChance) {
    const Coordinate& coordinate = data.coordinates[index];
    CoordinateState& state = data.coordinateStates[index];
    SiteState& from = data.siteStates[coordinate.sites[0]];
    SiteState& to = data.siteStates[coordinate.sites[1]];
    const double target = referenceAt(coordinate, time);
    if (!isPossible(coordinate.geometry, target)) team.fail({Trouble::impossibleReference, index, 0, target});
    const Double3 r =
        vectorBetween(coordinate, box, from.moved + from.shift + coordinate.origin, to.moved + to.shift, target);
    const Double3 along = scaled(state.gradients[0], coordinate.mask);
    const double value = coordinate.geometry == Geometry::distance ? norm(r) : dot(r, along);
    const bool met = std::abs(value - target) < data.constants.constraintTolerance;
    const double stretch = stretchFor(coordinate.geometry, r, along, target);
    if (!std::isfinite(stretch) || norm2(along) == 0 || (lastChance && !met)) {
        team.fail({Trouble::constraintFailed, index, 0, value, target});
        return true;
    }
    const double inverseFrom = inverseMassOf(data, coordinate.sites[0]);
    const double inverseTo = inverseMassOf(data, coordinate.sites[1]);
    const double push = stretch / (inverseFrom + inverseTo);  // force times dt^2
    from.shift -= along * (push * inverseFrom);
    to.shift += along * (push * inverseTo);
    state.force += push / (data.constants.timeStep * data.constants.timeStep);
    state.power = state.force * coordinate.rate;
    state.observed.reference = target;
    return met;
}

template <class Data, class Team>
WAVEMD_DEVICE void solveConstraints(const Data& data, const Team& team, const md::Box<double>& box, int stepsAhead,
                                    bool totals) {
    constexpr int mostSweeps = 1000;
    const auto constrains = [&](int index) { return data.coordinates[index].potential == Potential::constraint; };
    team.forEach(0, 1, [&](int) {
        const double time = data.now[0].time + stepsAhead * data.constants.timePerStep;
        bool met = false;
        for (int sweep = 1; !met; ++sweep) {
            met = true;
            for (int index = 0; index < data.coordinateCount(); ++index) {
                if (constrains(index) && !correctConstraint(data, team, index, box, time, sweep == mostSweeps)) {
                    met = false;
                }
            }
        }
    });
    if (!totals) return;
    team.forEach(0, data.coordinateCount(), [&](int index) {
        if (constrains(index)) team.addVirial(virialOf(data.coordinates[index], data.coordinateStates[index]));
    });
}

/// A member moves as the force on it would move it. `mobility` is its displacement for each unit of a plain site's.
template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> memberShift(const SiteState& site, const Vec3<Real>& before, Real mobility) {
    const Vec3<Real> shift = (site.shift * site.location.inertia).as<Real>();
    return shift * weightInGroup(site.frame.as<Real>(), spreadOf<Real>(site), before) * mobility;
}

}  // namespace wavemd::pull
