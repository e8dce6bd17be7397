#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/vector.hpp"
#include "gpu/inverse_sqrt.hpp"
#include "md/model/box.hpp"

// An interaction is a function of its links, the vectors from each of its atoms to the next. With the gradient g[k]
// by link k, the force on atom k is g[k] - g[k - 1], and the virial is the sum of link (x) g / 2.
namespace wavemd::md {

template <class Real, std::size_t Count>
using Links = std::array<Vec3<Real>, Count>;

/// 1 / sqrt(x). Coinciding atoms give a large finite number, so that their zero vectors give zero forces.
template <class Real>
WAVEMD_HOST_DEVICE Real inverseRoot(Real x) {
    return gpu::inverseSqrt(std::max(x, Real(1e-24)));
}

/// The shortest image of any vector, even one too long for Box::nearestImage in a skewed box.
template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> shortestImage(const Box<Real>& box, const Vec3<Real>& difference) {
    const Real limit = std::max(box.inverseDiagonal.x, std::max(box.inverseDiagonal.y, box.inverseDiagonal.z));
    const auto isShortest = [&](const Vec3<Real>& image) { return 4 * norm2(image) * limit * limit < 1; };
    if (isShortest(difference)) return difference;
    const Vec3<Real> inBrick = box.nearestImage(difference);
    if (isShortest(inBrick)) return inBrick;
    Vec3<Real> best = inBrick;
    const int layers = box.periodicAxes() - 2;
    for (int c = -layers; c <= layers; ++c) {
        WAVEMD_NO_UNROLL
        for (int b = -1; b <= 1; ++b) {
            Vec3<Real> image = inBrick + box.vectors.z * Real(c) + box.vectors.y * Real(b);
            image.x -= box.vectors.x.x * std::rint(image.x * box.inverseDiagonal.x);
            if (norm2(image) < norm2(best)) best = image;
        }
    }
    return best;
}

/// The angle between two vectors, by its cosine and sine, with its gradient by each of them.
template <class Real>
struct Bend {
    Real cosine, sine;
    Vec3<Real> byFirst, bySecond;

    WAVEMD_HOST_DEVICE Real angle() const { return std::atan2(sine, cosine); }
};

/// The sine comes from a cross product, so the angle stays accurate near 0 and 180 degrees.
template <class Real>
WAVEMD_HOST_DEVICE Bend<Real> bendOf(const Vec3<Real>& a, const Vec3<Real>& b) {
    const Vec3<Real> normal = cross(a, b);
    const Real invNormal = inverseRoot(norm2(normal));
    const Real invA = inverseRoot(norm2(a));
    const Real invB = inverseRoot(norm2(b));
    return {dot(a, b) * invA * invB, norm2(normal) * invNormal * invA * invB,
            cross(a, normal) * (invNormal * invA * invA), cross(normal, b) * (invNormal * invB * invB)};
}

/// The dihedral angle of three links, 0 for cis, with its gradient by each of them.
template <class Real>
struct Twist {
    Real cosine, sine;
    Links<Real, 3> gradient;

    WAVEMD_HOST_DEVICE Real angle() const { return std::atan2(sine, cosine); }
};

/// Where three of the atoms are in line to within 0.002 of the axis's length, the gradient is taken as zero.
template <class Real>
WAVEMD_HOST_DEVICE Twist<Real> twistOf(const Vec3<Real>& first, const Vec3<Real>& axis, const Vec3<Real>& last) {
    const Vec3<Real> m = cross(first, axis);
    const Vec3<Real> n = cross(axis, last);
    const Real axis2 = norm2(axis);
    const Real smaller = std::min(norm2(m), norm2(n));
    if (smaller < Real(1e-24)) return {1, 0, {}};
    const Real invAxis = inverseRoot(axis2);
    const Real invM = inverseRoot(norm2(m));
    const Real invN = inverseRoot(norm2(n));
    const Real length = axis2 * invAxis;
    const Real lever = smaller > axis2 * axis2 * Real(0x1p-18) ? length : 0;
    const Vec3<Real> byFirst = m * (lever * invM * invM);
    const Vec3<Real> byLast = n * (lever * invN * invN);
    const Real invAxis2 = invAxis * invAxis;
    const Vec3<Real> byAxis = byFirst * (-dot(first, axis) * invAxis2) - byLast * (dot(last, axis) * invAxis2);
    return {dot(m, n) * invM * invN, length * dot(first, n) * invM * invN, {byFirst, byAxis, byLast}};
}

}  // namespace wavemd::md
