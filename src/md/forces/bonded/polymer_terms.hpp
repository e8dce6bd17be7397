#pragma once

#include <vector>

#include "md/forces/bonded/formulas.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/topology.hpp"

// The kinds for which isPolymerKind() holds: FENE and cubic bonds, linear and quartic angles, cross terms and tables.
namespace wavemd::md {

template <class Real>
struct PolymerTerm {
    std::array<int, 4> atoms;
    /// Angles are in radians. A tabulated kind has k, its first interval, the number of them, and their inverse width.
    std::array<Real, 6> parameters;
    Vec2<Real> change;  // of the first two, up to lambda = 1
    InteractionKind kind;
    EnergyTerm term;

    WAVEMD_HOST_DEVICE bool isPerturbed() const { return change.x != 0 || change.y != 0; }
};

template <class Real>
struct PolymerTerms {
    std::vector<PolymerTerm<Real>> terms;
    std::vector<Vec4<Real>> intervals;  // of all tables: the coefficients of 1, t, t^2 and t^3, for t from 0 to 1

    /// Real is float or double.
    static PolymerTerms of(const Topology& topology);
};

template <class Real>
struct PolymerResult : LinkedTerm<Real> {
    Real slope{};  // dV/dlambda
    bool overstretched = false;
};

/// Without k. Angles that rounding has taken past their range extend the last interval.
template <class Real, class Intervals>
WAVEMD_HOST_DEVICE Curve<Real> tableAt(Real x, const std::array<Real, 6>& p, const Intervals& intervals) {
    const Real place = x * p[3];
    const Real interval = std::floor(std::fmin(std::fmax(place, Real(0)), p[2] - 1));
    const Vec4<Real> c = intervals[static_cast<int>(p[1] + interval)];
    const Real t = place - interval;
    return {c.x + t * (c.y + t * (c.z + t * c.w)), (c.y + t * (2 * c.z + 3 * t * c.w)) * p[3]};
}

template <class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> crossTerm(bool withAngle, const Links<Real, 3>& links,
                                              const std::array<Real, 6>& p) {
    const Vec3<Real> across = links[0] + links[1];
    const Vec3<Real> squares{norm2(links[0]), norm2(links[1]), norm2(across)};
    const Vec3<Real> inverses{inverseRoot(squares.x), inverseRoot(squares.y), inverseRoot(squares.z)};
    const Vec3<Real> s = scaled(squares, inverses) - Vec3<Real>{p[0], p[1], p[2]};
    const Vec3<Real> slopes = withAngle ? Vec3<Real>{s.z, s.z, s.x + s.y} * p[3] : Vec3<Real>{s.y, s.x, 0} * p[2];
    const Vec3<Real> pulls = scaled(slopes, inverses);
    return {dot(slopes, s) / 2, {links[0] * pulls.x + across * pulls.z, links[1] * pulls.y + across * pulls.z, {}}};
}

/// A bond beyond its table, or a FENE bond beyond its greatest length, has no energy and no force.
template <class Real, class Intervals>
WAVEMD_HOST_DEVICE PolymerResult<Real> polymerTerm(const PolymerTerm<Real>& term, const Links<Real, 3>& links,
                                                   Real lambda, const Intervals& intervals) {
    using enum InteractionKind;
    const InteractionKind kind = term.kind;
    std::array<Real, 6> p = term.parameters;
    p[0] += lambda * term.change.x;
    p[1] += lambda * term.change.y;
    if (kind == bondBond || kind == bondAngle) return {crossTerm(kind == bondAngle, links, p)};
    if (kind == linearAngle) {
        const Vec3<Real> offset = links[0] * p[1] - links[1] * (1 - p[1]);
        return {{p[0] * norm2(offset) / 2, {offset * (p[0] * p[1]), offset * (p[0] * (p[1] - 1)), {}}},
                term.change.x * norm2(offset) / 2 + term.change.y * p[0] * dot(offset, links[0] + links[1])};
    }
    if (kind == tabulatedDihedral) {
        const Twist<Real> twist = twistOf(links[0], links[1], links[2]);
        const Curve<Real> v = tableAt(twist.angle() + Real(std::numbers::pi), p, intervals);
        return {alongTwist(twist, {p[0] * v.value, p[0] * v.slope}), term.change.x * v.value};
    }
    if (kind == quarticAngle || kind == tabulatedAngle) {
        const Bend<Real> bend = bendOf(-links[0], links[1]);
        const Real angle = bend.angle();
        if (kind == quarticAngle)
            return {alongBend(bend, quintic<Real>(angle - p[0], {p[1], p[2], p[3], p[4], p[5], 0}))};
        const Curve<Real> v = tableAt(angle, p, intervals);
        return {alongBend(bend, {p[0] * v.value, p[0] * v.slope}), term.change.x * v.value};
    }
    const Real r2 = norm2(links[0]);
    const Real invR = inverseRoot(r2);
    if (kind == cubicBond) {
        const Real d = r2 * invR - p[0];
        return {alongLink(links[0], {p[1] * d * d * (1 + p[2] * d), -p[1] * d * (2 + 3 * p[2] * d) * invR})};
    }
    if (kind == feneBond ? r2 >= p[0] * p[0] : r2 * invR * p[3] > p[2]) return {{}, 0, true};
    if (kind == feneBond) {
        const Real slack = (p[0] * p[0] - r2) / (p[0] * p[0]);
        return {alongLink(links[0], {-p[1] * p[0] * p[0] * std::log(slack) / 2, -p[1] / slack})};
    }
    const Curve<Real> v = tableAt(r2 * invR, p, intervals);
    return {alongLink(links[0], {p[0] * v.value, -p[0] * v.slope * invR}), term.change.x * v.value};
}

}  // namespace wavemd::md
