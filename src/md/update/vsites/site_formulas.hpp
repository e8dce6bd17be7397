#pragma once

#include <array>

#include "base/vector.hpp"
#include "md/model/interactions.hpp"

// A site lies at x_i + offset(arms), where the arms are the vectors from its first constructing atom i to the others.
namespace wavemd::md {

template <class Real>
using SiteArms = std::array<Vec3<Real>, 3>;

/// a r1 + b r2 + c r1 x r2, which covers the sites of water models.
template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> outOfPlaneOffset(const Vec3<Real>& p, const Vec3<Real>& r1, const Vec3<Real>& r2) {
    return r1 * p.x + r2 * p.y + cross(r1, r2) * p.z;
}

template <class Real>
WAVEMD_HOST_DEVICE SiteArms<Real> outOfPlaneShares(const Vec3<Real>& p, const Vec3<Real>& r1, const Vec3<Real>& r2,
                                                   const Vec3<Real>& force) {
    return {force * p.x + cross(r2, force) * p.z, force * p.y + cross(force, r1) * p.z, {}};
}

template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> withLength(const Vec3<Real>& r, Real length) {
    return r * (length / norm(r));
}

/// The force on r that is equivalent to `force` on withLength(r, length).
template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> throughLength(const Vec3<Real>& r, Real length, const Vec3<Real>& force) {
    return (force - r * (dot(r, force) / norm2(r))) * (length / norm(r));
}

/// Any site but siteN, whose arms are not limited to three.
template <class Real>
struct SiteRule {
    InteractionKind kind;
    Vec3<Real> p;  // a, b and c of InteractionKind; those that a kind lacks are 0

    WAVEMD_HOST_DEVICE Vec3<Real> offset(const SiteArms<Real>& r) const {
        switch (kind) {
            case InteractionKind::site2Fd: return withLength(r[0], p.x);
            case InteractionKind::site3Fd: return withLength(r[0] + (r[1] - r[0]) * p.x, p.y);
            case InteractionKind::site3Fad: return withLength(r[0], p.x) + withLength(perpendicular(r), p.y);
            case InteractionKind::site4Fd: return withLength(mixture(r), p.z);
            case InteractionKind::site4Fdn: return withLength(cross(r[1] * p.x - r[0], r[2] * p.y - r[0]), p.z);
            default: return outOfPlaneOffset(p, r[0], r[1]);
        }
    }

    /// The parts of a force on the site that go to the ends of the arms. The rest goes to atom i.
    WAVEMD_HOST_DEVICE SiteArms<Real> shares(const SiteArms<Real>& r, const Vec3<Real>& force) const {
        switch (kind) {
            case InteractionKind::site2Fd: return {throughLength(r[0], p.x, force), {}, {}};
            case InteractionKind::site3Fd: {
                const Vec3<Real> g = throughLength(r[0] + (r[1] - r[0]) * p.x, p.y, force);
                return {g * (1 - p.x), g * p.x, {}};
            }
            case InteractionKind::site3Fad: {
                const Vec3<Real> g = throughLength(perpendicular(r), p.y, force);
                const Real along = dot(r[0], r[1]) / norm2(r[0]);
                const Real gAlong = dot(r[0], g) / norm2(r[0]);
                return {throughLength(r[0], p.x, force) - g * along - (r[1] - r[0] * (2 * along)) * gAlong,
                        g - r[0] * gAlong,
                        {}};
            }
            case InteractionKind::site4Fd: {
                const Vec3<Real> g = throughLength(mixture(r), p.z, force);
                return {g * (1 - p.x - p.y), g * p.x, g * p.y};
            }
            case InteractionKind::site4Fdn: {
                const Vec3<Real> first = r[1] * p.x - r[0];
                const Vec3<Real> second = r[2] * p.y - r[0];
                const Vec3<Real> g = throughLength(cross(first, second), p.z, force);
                const Vec3<Real> onFirst = cross(second, g);
                const Vec3<Real> onSecond = cross(g, first);
                return {-onFirst - onSecond, onFirst * p.x, onSecond * p.y};
            }
            default: return outOfPlaneShares(p, r[0], r[1], force);
        }
    }

private:
    static WAVEMD_HOST_DEVICE Vec3<Real> perpendicular(const SiteArms<Real>& r) {
        return r[1] - r[0] * (dot(r[0], r[1]) / norm2(r[0]));
    }
    WAVEMD_HOST_DEVICE Vec3<Real> mixture(const SiteArms<Real>& r) const {
        return r[0] + (r[1] - r[0]) * p.x + (r[2] - r[0]) * p.y;
    }
};

/// A site in a list. The atoms at the ends of its arms are a range of SiteArm.
template <class Real>
struct Site {
    int atom;
    int origin;  // atom i
    int firstArm, armCount;
    SiteRule<Real> rule;
};

template <class Real>
struct SiteArm {
    int atom;
    Real weight;  // of siteN
};

/// `armTo(atom)` is the vector from the site's origin to an atom.
template <class Real, class Arms, class ArmTo>
WAVEMD_HOST_DEVICE SiteArms<Real> armsOf(const Site<Real>& site, const Arms& arms, const ArmTo& armTo) {
    const auto arm = [&](int k) { return k < site.armCount ? armTo(arms[site.firstArm + k].atom) : Vec3<Real>{}; };
    return {arm(0), arm(1), arm(2)};
}

template <class Real, class Arms, class ArmTo>
WAVEMD_HOST_DEVICE Vec3<Real> siteOffset(const Site<Real>& site, const Arms& arms, const ArmTo& armTo) {
    if (site.rule.kind != InteractionKind::siteN) return site.rule.offset(armsOf(site, arms, armTo));
    Vec3<Real> offset;
    for (int k = site.firstArm; k < site.firstArm + site.armCount; ++k) offset += armTo(arms[k].atom) * arms[k].weight;
    return offset;
}

/// What the virial gains when the force on a site moves to its atoms. It is 0 if the offset is linear in the arms.
template <class Real>
WAVEMD_HOST_DEVICE Mat3<Real> spreadingVirial(const SiteArms<Real>& r, const SiteArms<Real>& shares,
                                              const Vec3<Real>& offset, const Vec3<Real>& force) {
    return (outer(offset, force) - outer(r[0], shares[0]) - outer(r[1], shares[1]) - outer(r[2], shares[2])) *
           static_cast<Real>(0.5);
}

/// Hands `force` out through `add(atom, share)`, and returns spreadingVirial().
template <class Real, class Arms, class ArmTo, class Add>
WAVEMD_HOST_DEVICE Mat3<Real> spreadSiteForce(const Site<Real>& site, const Arms& arms, const Vec3<Real>& force,
                                              const ArmTo& armTo, const Add& add) {
    if (site.rule.kind == InteractionKind::siteN) {
        Real rest = 1;
        for (int k = site.firstArm; k < site.firstArm + site.armCount; ++k) {
            add(arms[k].atom, force * arms[k].weight);
            rest -= arms[k].weight;
        }
        add(site.origin, force * rest);
        return {};
    }
    const SiteArms<Real> r = armsOf(site, arms, armTo);
    const SiteArms<Real> shares = site.rule.shares(r, force);
    WAVEMD_UNROLL
    for (int k = 0; k < 3; ++k) {
        if (k < site.armCount) add(arms[site.firstArm + k].atom, shares[k]);
    }
    add(site.origin, force - shares[0] - shares[1] - shares[2]);
    return spreadingVirial(r, shares, site.rule.offset(r), force);
}

}  // namespace wavemd::md
