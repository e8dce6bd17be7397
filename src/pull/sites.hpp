#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include "gpu/small_angles.hpp"
#include "md/model/box.hpp"

// A site is a point that follows from many atoms: the centre of a group, or of the part of a group inside a cylinder.
// Each member adds terms to the site's sums, and takes a part of the site's force. Its share is its part of the
// group's weighted mass.
namespace wavemd::pull {

enum class SiteKind : std::uint8_t {
    plain,     // centre = anchor + sum share d, where d is the member's image nearest to the anchor
    cosine,    // the centre's phase is that of sum share exp(2 pi i x / L), along one axis
    cylinder,  // weights (1 - (r / radius)^2)^2 about an axis through the anchor
};

inline constexpr int mostSiteSums = 8;
template <class Real>
using SiteSums = std::array<Real, mostSiteSums>;

WAVEMD_HOST_DEVICE int sumCount(SiteKind kind) {
    return kind == SiteKind::plain ? 3 : kind == SiteKind::cosine ? 4 : mostSiteSums;
}

/// What a site's members are measured against.
template <class Real>
struct Frame {
    SiteKind kind{};
    Vec3<Real> anchor;
    Vec3<Real> axis;  // a unit vector
    Real scale = 0;   // 2 pi / L for cosine weights; 1 / radius^2 for a cylinder

    template <class Other>
    WAVEMD_HOST_DEVICE Frame<Other> as() const {
        return {kind, anchor.template as<Other>(), axis.template as<Other>(), static_cast<Other>(scale)};
    }
};

struct Location {
    Double3 centre;
    double weight = 1;   // the sum of share times weight
    double inertia = 1;  // weight^2 / (sum of share times weight^2): the part of the mass that a constraint feels
    double offset = 0;   // the centre's phase, or its height above a cylinder's anchor
    Double3 sideways;    // of a cylinder: minus the gradient of `offset` with respect to the anchor
};

/// The shortest of all images. In a skewed box it may lie outside the brick that Box::nearestImage() gives.
template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> shortestImage(const md::Box<Real>& box, const Vec3<Real>& difference) {
    const Mat3<Real>& vectors = box.vectors;
    const Vec3<Real> inBrick = box.nearestImage(difference);
    if (!hasShear(vectors)) return inBrick;
    const Real narrowest = std::fmin(std::fmin(vectors.x.x, vectors.y.y), vectors.z.z);
    if (4 * norm2(inBrick) <= narrowest * narrowest) return inBrick;
    const int reachZ = box.periodicAxes() - 2;
    Vec3<Real> shortest = inBrick;
    WAVEMD_NO_UNROLL
    for (int z = -reachZ; z <= reachZ; ++z) {
        WAVEMD_NO_UNROLL
        for (int y = -1; y <= 1; ++y) {
            Vec3<Real> image = inBrick + vectors.z * static_cast<Real>(z) + vectors.y * static_cast<Real>(y);
            image.x -= vectors.x.x * std::rint(image.x * box.inverseDiagonal.x);
            if (norm2(image) < norm2(shortest)) shortest = image;
        }
    }
    return shortest;
}

template <class Real>
struct CylinderWeight {
    Real height;
    Real weight;
    Vec3<Real> gradient;  // of the weight
};

template <class Real>
WAVEMD_HOST_DEVICE CylinderWeight<Real> cylinderWeight(const Frame<Real>& frame, const Vec3<Real>& fromAnchor) {
    const Real height = dot(fromAnchor, frame.axis);
    const Vec3<Real> radial = fromAnchor - frame.axis * height;
    const Real inside = std::fmax(1 - norm2(radial) * frame.scale, Real(0));
    return {height, inside * inside, radial * (-4 * inside * frame.scale)};
}

template <class Real>
WAVEMD_HOST_DEVICE Real phaseOf(const Frame<Real>& frame, const Vec3<Real>& x) {
    return dot(x, frame.axis) * frame.scale;
}

/// What a member at `x` adds to the sums, for each unit of its share.
template <class Real>
WAVEMD_HOST_DEVICE SiteSums<Real> memberTerms(const Frame<Real>& frame, const md::Box<Real>& box, const Vec3<Real>& x) {
    if (frame.kind == SiteKind::cosine) {
        const Real c = gpu::cosine(phaseOf(frame, x));
        const Real s = gpu::sine(phaseOf(frame, x));
        return {c, s, c * c, c * s};
    }
    const Vec3<Real> d = shortestImage(box, x - frame.anchor);
    if (frame.kind == SiteKind::plain) return {d.x, d.y, d.z};
    const auto [h, w, g] = cylinderWeight(frame, d);
    return {w, w * h, g.x, g.y, g.z, g.x * h, g.y * h, g.z * h};
}

/// The same for a member of a group that an update has moved from `before`. It keeps its image, so a plain site's sums
/// give the displacement of its centre.
template <class Real>
WAVEMD_HOST_DEVICE SiteSums<Real> movedMemberTerms(const Frame<Real>& frame, const md::Box<Real>& box,
                                                   const Vec3<Real>& x, const Vec3<Real>& before) {
    if (frame.kind == SiteKind::cosine) return memberTerms(frame, box, x);
    const Vec3<Real> move = box.nearestImage(x - before);
    return {move.x, move.y, move.z};
}

WAVEMD_HOST_DEVICE Location locate(const Frame<double>& frame, const SiteSums<double>& sums) {
    if (frame.kind == SiteKind::plain) return {frame.anchor + Double3{sums[0], sums[1], sums[2]}};
    if (frame.kind == SiteKind::cosine) {
        const double c = sums[0];
        const double s = sums[1];
        const double angle = std::atan2(s, c);
        const double phase = angle < 0 ? angle + 2 * std::numbers::pi : angle;
        const double weight2 = c * c + s * s;
        const double squares = (c * c * sums[2] + 2 * c * s * sums[3] + s * s * (1 - sums[2])) / weight2;
        return {frame.axis * (phase / frame.scale), std::sqrt(weight2), weight2 / squares, phase};
    }
    const double height = sums[1] / sums[0];
    const Double3 sideways = Double3{sums[5], sums[6], sums[7]} - Double3{sums[2], sums[3], sums[4]} * height;
    return {frame.anchor + frame.axis * height, sums[0], 1, height, sideways / sums[0]};
}

/// The part of a Location that members need.
template <class Real>
struct Spread {
    Real inverseWeight, offset;
};

/// The part of a group's force that a member at `x` gets, for each unit of its share.
template <class Real>
WAVEMD_HOST_DEVICE Real weightInGroup(const Frame<Real>& frame, const Spread<Real>& spread, const Vec3<Real>& x) {
    return frame.kind == SiteKind::cosine ? gpu::cosine(phaseOf(frame, x) - spread.offset) * spread.inverseWeight : 1;
}

/// The force on a member at `x`, for each unit of its share. Along an axis, `force` must be parallel to it.
template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> memberForce(const Frame<Real>& frame, const Spread<Real>& spread,
                                          const md::Box<Real>& box, const Vec3<Real>& x, const Vec3<Real>& force) {
    if (frame.kind != SiteKind::cylinder) return force * weightInGroup(frame, spread, x);
    const CylinderWeight<Real> member = cylinderWeight(frame, shortestImage(box, x - frame.anchor));
    const Vec3<Real> radial = member.gradient * ((member.height - spread.offset) * dot(force, frame.axis));
    return (force * member.weight + radial) * spread.inverseWeight;
}

}  // namespace wavemd::pull
