#pragma once

#include <array>
#include <numbers>

#include "pull/records.hpp"
#include "pull/settings.hpp"
#include "pull/sites.hpp"

// A coordinate's value as a function of the vectors between its sites, and its potential.
namespace wavemd::pull {

/// The settings of a coordinate as kernels need them, in nm and radians.
struct Coordinate {
    Potential potential{};
    Geometry geometry{};
    int vectorCount = 0;
    std::array<int, mostGroups> sites{};  // vector k leads from site 2k to site 2k + 1
    Double3 mask;                         // 1 along the active dimensions, and 0 along the others
    Double3 origin;                       // added to the first site
    Double3 direction;
    double initial = 0, rate = 0, forceConstant = 0, forceConstantChange = 0;
    int firstNode = 0, endNode = 0;  // of a transformation
};

using Vectors = std::array<Double3, mostVectors>;

struct Measurement {
    double value = 0;
    Vectors gradients{};  // of the value, with respect to each vector; zeros where it has none
};

WAVEMD_HOST_DEVICE bool isProjection(Geometry geometry) {
    return geometry == Geometry::direction || geometry == Geometry::directionPeriodic ||
           geometry == Geometry::directionRelative || geometry == Geometry::cylinder;
}

/// The same angle in [-pi, pi).
WAVEMD_HOST_DEVICE double principalAngle(double angle) {
    return angle - 2 * std::numbers::pi * std::floor(angle * (0.5 * std::numbers::inv_pi) + 0.5);
}

WAVEMD_HOST_DEVICE Measurement measureDistance(const Double3& r) {
    const double length = norm(r);
    return {length, {length > 0 ? r * (1 / length) : Double3{}}};
}

/// r . axis / |axis|
WAVEMD_HOST_DEVICE Measurement measureRelative(const Double3& r, const Double3& axis) {
    const double inverseLength = 1 / norm(axis);
    const Double3 unit = axis * inverseLength;
    const double value = dot(r, unit);
    return {value, {unit, (r - unit * value) * inverseLength}};
}

WAVEMD_HOST_DEVICE Measurement measureAngle(const Double3& a, const Double3& b) {
    const Double3 normal = cross(a, b);
    const double area = norm(normal);
    const double value = std::atan2(area, dot(a, b));
    if (area == 0) return {value};
    return {value, {cross(a, normal) / (norm2(a) * area), cross(normal, b) / (norm2(b) * area)}};
}

/// The torsion of `a` and `b` about `axis`, with the sign of IUPAC.
WAVEMD_HOST_DEVICE Measurement measureDihedral(const Double3& a, const Double3& axis, const Double3& b) {
    const Double3 m = cross(a, axis);
    const Double3 n = cross(axis, b);
    const double length2 = norm2(axis);
    const double length = std::sqrt(length2);
    const double value = std::atan2(length * dot(a, n), dot(m, n));
    constexpr double smallestArm2 = 0x1p-23;  // over length2: so close to the axis, rounding decides the plane
    if (!(std::fmin(norm2(m), norm2(n)) > smallestArm2 * length2 * length2)) return {value};
    const Double3 byA = m * (length / norm2(m));
    const Double3 byB = n * (length / norm2(n));
    return {value, {byA, -(byA * dot(a, axis) + byB * dot(b, axis)) / length2, byB}};
}

WAVEMD_HOST_DEVICE Measurement measure(const Coordinate& coordinate, const Vectors& r) {
    switch (coordinate.geometry) {
        case Geometry::distance: return measureDistance(r[0]);
        case Geometry::directionRelative: return measureRelative(r[0], r[1]);
        case Geometry::angle:
        case Geometry::angleAxis:
            return measureAngle(r[0], coordinate.geometry == Geometry::angle ? r[1] : coordinate.direction);
        case Geometry::dihedral: return measureDihedral(r[0], r[1], r[2]);
        default: return {dot(r[0], coordinate.direction), {coordinate.direction}};
    }
}

/// The vector between two sites. A periodic direction takes the image nearest to where the reference puts it.
WAVEMD_HOST_DEVICE Double3 vectorBetween(const Coordinate& coordinate, const md::Box<double>& box, const Double3& from,
                                         const Double3& to, double reference) {
    const Double3 expected =
        coordinate.direction * (coordinate.geometry == Geometry::directionPeriodic ? reference : 0);
    return scaled(shortestImage(box, to - from - expected), coordinate.mask) + expected;
}

/// How far a vector reaches along the dimensions that count, and how far it may reach: both squared.
struct Reach {
    double distance2 = 0;
    double limit2 = 0;
};

/// The limit is 0.49 of the distance to the nearest image. Along `direction` (unless that is zero), the image's
/// distance is that between the box's faces; otherwise it is the length of a box vector in the active dimensions.
WAVEMD_HOST_DEVICE Reach reachOf(const Double3& r, const Double3& mask, const Double3& direction,
                                 const md::Box<double>& box) {
    const bool directed = norm2(direction) > 0;
    const Double3 counts =
        directed ? Double3{direction.x != 0 ? 1.0 : 0.0, direction.y != 0 ? 1.0 : 0.0, direction.z != 0 ? 1.0 : 0.0}
                 : mask;
    const auto [a, b, c] = box.vectors;
    const Double3 image2 = directed ? Double3{a.x * a.x - b.x * b.x - c.x * c.x, b.y * b.y - c.y * c.y, c.z * c.z}
                                    : Double3{norm2(scaled(a, mask)), norm2(scaled(b, mask)), norm2(scaled(c, mask))};
    double nearest2 = HUGE_VAL;
    if (counts.x != 0) nearest2 = image2.x;
    if (counts.y != 0) nearest2 = std::fmin(nearest2, image2.y);
    if (counts.z != 0 && box.periodicAxes() == 3) nearest2 = std::fmin(nearest2, image2.z);
    return {norm2(scaled(r, counts)), 0.49 * 0.49 * nearest2};
}

WAVEMD_HOST_DEVICE double referenceAt(const Coordinate& coordinate, double time) {
    const double reference = coordinate.initial + coordinate.rate * time;
    return coordinate.geometry == Geometry::dihedral ? principalAngle(reference) : reference;
}

WAVEMD_HOST_DEVICE bool isPossible(Geometry geometry, double reference) {
    if (geometry == Geometry::angle || geometry == Geometry::angleAxis) {
        constexpr double straight = std::numbers::pi * (1 + 0x1p-50);  // 180 degrees, however it was rounded
        return reference >= 0 && reference <= straight;
    }
    return geometry != Geometry::distance || reference >= 0;
}

struct PotentialTerm {
    double energy = 0;
    double force = 0;  // -dV / d value
};

WAVEMD_HOST_DEVICE PotentialTerm potentialAt(const Coordinate& coordinate, double k, double value, double reference) {
    if (coordinate.potential == Potential::constraint || coordinate.potential == Potential::external) return {};
    if (coordinate.potential == Potential::constantForce) return {k * value, -k};
    const double deviation =
        coordinate.geometry == Geometry::dihedral ? principalAngle(value - reference) : value - reference;
    const bool flat = (coordinate.potential == Potential::flatBottom && deviation < 0) ||
                      (coordinate.potential == Potential::flatBottomHigh && deviation > 0);
    const bool noDirection = coordinate.geometry == Geometry::distance && value == 0;
    if (flat || noDirection) return {};
    return {0.5 * k * deviation * deviation, -k * deviation};
}

}  // namespace wavemd::pull
