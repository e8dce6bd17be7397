#pragma once

#include <array>

#include "base/vector.hpp"

// The plain data of distance and orientation restraints. `Real` is the precision of the atoms.
namespace wavemd::nmr {

/// A time average decays by `keep` in each step. Early on, a share `lack` of it is missing, and the restraints are
/// that much weaker. Each restraint counts that share for itself, so that no thread waits for another.
template <class Real>
struct Averaging {
    Real keep = 0, gain = 1;
};

template <class Real>
struct DistanceRestraint {
    int firstPair, endPair;
    Real low, high, linearFrom, k;
    Real share;  // 1 over its pairs in one molecule
    bool averaged, mixed, conservative;
};

template <class Real>
struct OrientationRestraint {
    Int2 atoms;
    int experiment, power;
    Real constant, measured, weight;
};

/// A link in a molecule's tree, with the sum of m x over the reference positions of the fitted atoms beyond it.
template <class Real>
struct FitLink {
    Int2 atoms;
    Vec3<Real> weight;
};

/// A symmetric tensor without trace, by its xx, xy, xz, yy and yz.
template <class Real>
using Five = std::array<Real, 5>;

template <class Real>
struct Orientation {
    Five<Real> now, averaged;
    Mat3<Real> rotation;  // onto the reference
    Real presence;        // 1 - lack
};

/// The normal equations of one experiment's order tensor: their right side, then their lower triangle.
inline constexpr int equationSums = 20;
inline constexpr int fitSums = 9;

/// What a checkpoint keeps.
template <class Numbers>
struct History {
    Numbers distanceLacks, inverseCubes, orientationLacks, tensors;
};

/// What the energy file gets. The order tensors are in the frame of the reference.
template <class Numbers>
struct Observed {
    Numbers violations, distances, inverseCubes, averagedValues, values, orders;
};

template <class Real, template <class> class Span>
struct Tables {
    Averaging<Real> distanceAveraging, orientationAveraging;
    Real orientationConstant;
    Span<const DistanceRestraint<Real>> distances;
    Span<const Int2> pairs;
    Span<const OrientationRestraint<Real>> orientations;
    Span<const FitLink<Real>> links;
    Span<Orientation<Real>> work;
    History<Span<double>> history;
    Observed<Span<double>> observed;
};

}  // namespace wavemd::nmr
