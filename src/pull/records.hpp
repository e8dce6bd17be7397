#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "pull/settings.hpp"

// What pulling reports and what it carries from step to step, as plain data. Angles are in radians.
namespace wavemd::pull {

inline constexpr int mostGroups = 6;  // of one coordinate: a dihedral has three vectors of two groups each
inline constexpr int mostVectors = mostGroups / 2;

constexpr int vectorCountOf(Geometry geometry) {
    switch (geometry) {
        case Geometry::transformation: return 0;
        case Geometry::directionRelative:
        case Geometry::angle: return 2;
        case Geometry::dihedral: return 3;
        default: return 1;
    }
}

constexpr bool isAngle(Geometry geometry) {
    return geometry == Geometry::angle || geometry == Geometry::angleAxis || geometry == Geometry::dihedral;
}

/// Where one coordinate stands.
struct Observation {
    double value = 0;
    double reference = 0;
    std::array<Double3, mostVectors> vectors{};
    std::array<Double3, mostGroups> centres{};  // a cylinder's first is that of its weighted atoms
};

struct CoordinateRow {
    Observation observed;  // an average, with pull-xout-average
    double force = 0;      // kJ/mol/nm or kJ/mol/rad; an average, with pull-fout-average
    double work = 0;       // kJ/mol, since the first step of the first part
};

/// The output of one step.
struct Row {
    std::int64_t step = 0;
    double time = 0;
    bool hasValues = false;  // a row of pullx is due
    bool hasForces = false;  // a row of pullf is due
    std::vector<CoordinateRow> coordinates;
};

struct CoordinateHistory {
    Observation observedSum;  // over the steps since the last row of pullx
    double forceSum = 0;      // over the steps since the last row of pullf
    double work = 0;
    double power = 0;  // dW/dt at `State::time`
};

/// All that a run needs to go on at the start of a step.
struct State {
    /// For each group, with pull-pbc-ref-prev-step-com. Empty: they follow from the reference atoms.
    std::vector<Double3> previousCentres;
    std::vector<CoordinateHistory> coordinates;  // empty: all zeros
    int valueSamples = 0;                        // the terms of each observedSum
    int forceSamples = 0;
    bool hasWork = false;  // `work`, `power` and `time` are those of an earlier step
    double time = 0;
};

}  // namespace wavemd::pull
