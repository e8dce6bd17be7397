#pragma once

#include "pull/tables.hpp"

// From the sites' locations to the forces on them. A team runs these stages: one thread, or a block of threads.
//   team.forEach(first, end, work)   does work(i) for each i, and returns when all of it is done
//   team.fail(complaint), team.failed()   the latter for a fault of any kind, in this step or before
//   team.addEnergy(energy, dV/dlambda), team.addVirial(tensor), team.lambda()
namespace wavemd::pull {

WAVEMD_HOST_DEVICE RowHead headOf(const Constants& constants, std::int64_t step, double time) {
    return {step, time, constants.valueInterval > 0 && step % constants.valueInterval == 0,
            constants.forceInterval > 0 && step % constants.forceInterval == 0};
}

WAVEMD_HOST_DEVICE double timeOf(const Constants& constants, std::int64_t step) {
    return constants.startTime + constants.timePerStep * static_cast<double>(step);
}

/// A cylinder's frame needs the location of its coordinate's other group. `positionOf(atom)` gives a Double3.
template <class Data, class PositionOf>
WAVEMD_DEVICE Frame<double> frameOf(const Data& data, int index, const md::Box<double>& box, double time,
                                    bool fromReferenceAtom, const PositionOf& positionOf) {
    const Site& site = data.sites[index];
    if (site.kind == SiteKind::cosine) {
        return {site.kind, {}, site.axis, 2 * std::numbers::pi / dot(box.vectors * site.axis, site.axis)};
    }
    if (site.kind == SiteKind::cylinder) {
        const Coordinate& coordinate = data.coordinates[site.coordinate];
        const Double3 pulled = data.siteStates[coordinate.sites[1]].location.centre;
        return {site.kind, pulled - site.axis * referenceAt(coordinate, time), site.axis,
                data.constants.inverseRadius2};
    }
    if (site.followsCentre && !fromReferenceAtom) return {site.kind, data.previousCentres[index]};
    return {site.kind, site.referenceAtom < 0 ? Double3{} : positionOf(site.referenceAtom)};
}

template <class Data, class Team>
WAVEMD_DEVICE void locateSite(const Data& data, const Team& team, int index, const Frame<double>& frame,
                              const SiteSums<double>& sums) {
    if (frame.kind == SiteKind::cylinder && sums[0] == 0) {
        team.fail({Trouble::emptyCylinder, data.sites[index].coordinate});
    }
    data.siteStates[index].frame = frame;
    data.siteStates[index].location = locate(frame, sums);
}

template <class Data, class Team>
WAVEMD_DEVICE void rememberCentres(const Data& data, const Team& team) {
    team.forEach(0, static_cast<int>(data.previousCentres.size()), [&](int index) {
        data.previousCentres[index] = data.siteStates[index].location.centre;
        if (index == 0) data.progress[0].hasCentres = 1;
    });
}

template <class Team>
WAVEMD_DEVICE void checkReach(const Team& team, int index, const Coordinate& coordinate, const Vectors& vectors,
                              const md::Box<double>& box) {
    if (coordinate.geometry == Geometry::directionPeriodic) return;
    Double3 direction = isProjection(coordinate.geometry) ? coordinate.direction : Double3{};
    if (coordinate.geometry == Geometry::directionRelative) direction = vectors[1];
    WAVEMD_UNROLL
    for (int k = 0; k < mostVectors; ++k) {
        if (k >= coordinate.vectorCount) continue;
        const Reach reach = reachOf(vectors[k], coordinate.mask, direction, box);
        if (reach.limit2 > 0 && reach.distance2 > reach.limit2) {
            team.fail({Trouble::tooFar, index, k, std::sqrt(reach.distance2), std::sqrt(reach.limit2)});
        }
    }
}

template <class Data, class Team>
WAVEMD_DEVICE void applyPotential(const Data& data, const Team& team, int index, double value, double time) {
    const Coordinate& coordinate = data.coordinates[index];
    const double reference = referenceAt(coordinate, time);
    if (!isPossible(coordinate.geometry, reference)) team.fail({Trouble::impossibleReference, index, 0, reference});
    if (!std::isfinite(value)) team.fail({Trouble::notFinite, index});
    const double k = coordinate.forceConstant + team.lambda() * coordinate.forceConstantChange;
    const PotentialTerm term = potentialAt(coordinate, k, value, reference);
    CoordinateState& state = data.coordinateStates[index];
    state.observed.value = value;
    state.observed.reference = reference;
    state.energy = term.energy;
    state.slope = potentialAt(coordinate, coordinate.forceConstantChange, value, reference).energy;
    state.force = term.force;
    state.power = coordinate.potential == Potential::constantForce ? 0 : term.force * coordinate.rate;
}

template <class Data, class Team>
WAVEMD_DEVICE void measureCoordinate(const Data& data, const Team& team, int index, const md::Box<double>& box,
                                     double time) {
    const Coordinate& coordinate = data.coordinates[index];
    std::array<Double3, mostGroups> centres{};
    Vectors vectors{};
    WAVEMD_UNROLL
    for (std::size_t k = 0; k < mostVectors; ++k) {
        if (static_cast<int>(k) >= coordinate.vectorCount) continue;
        centres[2 * k] = data.siteStates[coordinate.sites[2 * k]].location.centre;
        centres[2 * k + 1] = data.siteStates[coordinate.sites[2 * k + 1]].location.centre;
        const Double3 from = k == 0 ? centres[0] + coordinate.origin : centres[2 * k];
        vectors[k] = vectorBetween(coordinate, box, from, centres[2 * k + 1], referenceAt(coordinate, time));
    }
    checkReach(team, index, coordinate, vectors, box);
    const Measurement measured = measure(coordinate, vectors);
    applyPotential(data, team, index, measured.value, time);
    CoordinateState& state = data.coordinateStates[index];
    state.observed.vectors = vectors;
    state.observed.centres = centres;
    state.gradients = measured.gradients;
}

/// Values go up the list of coordinates, and forces come back down it.
template <class Data, class Team>
WAVEMD_DEVICE void applyTransformations(const Data& data, const Team& team, double time) {
    for (int index = 0; index < data.coordinateCount(); ++index) {
        const Coordinate& coordinate = data.coordinates[index];
        if (coordinate.geometry != Geometry::transformation) continue;
        const double value =
            evaluate(data.nodes, data.tape, coordinate.firstNode, coordinate.endNode, [&](const Node& node) {
                return node.operation == Operation::time ? time : data.coordinateStates[node.a].observed.value;
            });
        applyPotential(data, team, index, value, time);
    }
}

template <class Data, class Team>
WAVEMD_DEVICE void passForcesBack(const Data& data, const Team& team) {
    for (int index = data.coordinateCount() - 1; index >= 0; --index) {
        const Coordinate& coordinate = data.coordinates[index];
        if (coordinate.geometry != Geometry::transformation) continue;
        CoordinateState& state = data.coordinateStates[index];
        differentiate(data.nodes, data.tape, coordinate.firstNode, coordinate.endNode, state.force,
                      [&](const Node& node, double force) {
                          if (node.operation == Operation::time) {
                              state.power -= force;
                              return;
                          }
                          if (!std::isfinite(force)) team.fail({Trouble::notFinite, index});
                          data.coordinateStates[node.a].force += force;
                      });
    }
}

/// With `constraintsOnly`, the other coordinates are left alone.
template <class Data, class Team>
WAVEMD_DEVICE void measureCoordinates(const Data& data, const Team& team, const md::Box<double>& box,
                                      const RowHead& now, bool constraintsOnly) {
    team.forEach(0, data.coordinateCount(), [&](int index) {
        if (index == 0) data.now[0] = now;
        const Coordinate& coordinate = data.coordinates[index];
        if (constraintsOnly ? coordinate.potential == Potential::constraint : coordinate.vectorCount > 0) {
            measureCoordinate(data, team, index, box, now.time);
        }
    });
    if (data.constants.transforms && !constraintsOnly) {
        team.forEach(0, 1, [&](int) { applyTransformations(data, team, now.time); });
    }
}

template <class Data>
WAVEMD_DEVICE Double3 forceOnSite(const Data& data, int index) {
    Double3 force;
    for (int at = data.sites[index].firstUse; at < data.sites[index].endUse; ++at) {
        const Use use = data.uses[at];
        const Coordinate& coordinate = data.coordinates[use.coordinate];
        if (coordinate.potential == Potential::constraint) continue;
        const CoordinateState& state = data.coordinateStates[use.coordinate];
        const Double3 gradient = scaled(state.gradients[use.place / 2], coordinate.mask);
        force += gradient * (use.place % 2 == 0 ? -state.force : state.force);
        if (coordinate.geometry == Geometry::cylinder && use.place == 1) {
            force += data.siteStates[coordinate.sites[0]].location.sideways * state.force;
        }
    }
    return force;
}

/// -1/2 sum F (x) r. As in GROMACS, a periodic direction has none, and a relative direction's torque, whose virial has
/// no trace, is left out.
WAVEMD_HOST_DEVICE Tensor virialOf(const Coordinate& coordinate, const CoordinateState& state) {
    if (coordinate.geometry == Geometry::directionPeriodic) return {};
    const int count = coordinate.geometry == Geometry::directionRelative ? 1 : coordinate.vectorCount;
    Tensor virial;
    for (int k = 0; k < count; ++k) {
        virial += outer(scaled(state.gradients[k], coordinate.mask), state.observed.vectors[k]);
    }
    return virial * (-0.5 * state.force);
}

template <class Data, class Team>
WAVEMD_DEVICE void computeSiteForces(const Data& data, const Team& team, bool totals) {
    if (data.constants.transforms) team.forEach(0, 1, [&](int) { passForcesBack(data, team); });
    team.forEach(0, data.siteCount(), [&](int index) { data.siteStates[index].force = forceOnSite(data, index); });
    if (!totals) return;
    team.forEach(0, data.coordinateCount(), [&](int index) {
        if (data.coordinates[index].potential == Potential::constraint) return;
        team.addEnergy(data.coordinateStates[index].energy, data.coordinateStates[index].slope);
        team.addVirial(virialOf(data.coordinates[index], data.coordinateStates[index]));
    });
}

template <class Real>
WAVEMD_HOST_DEVICE Spread<Real> spreadOf(const SiteState& site) {
    return {1 / static_cast<Real>(site.location.weight), static_cast<Real>(site.location.offset)};
}

}  // namespace wavemd::pull
