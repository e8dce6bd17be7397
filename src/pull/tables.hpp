#pragma once

#include <cstdint>

#include "pull/expression.hpp"
#include "pull/geometry.hpp"

// The data of the stages that work on sites and coordinates. They are the same on a device and in the reference.
namespace wavemd::pull {

struct Site {
    SiteKind kind{};
    bool followsCentre = false;  // its anchor is its centre of the step before, once there is one
    bool constrained = false;
    int firstMember = 0, endMember = 0;
    int firstUse = 0, endUse = 0;
    int referenceAtom = -1;
    int coordinate = 0;  // of a cylinder
    Double3 axis;
    double inverseMass = 0;  // as a constraint feels it; 0 if frozen or absolute
};

/// A site's place in a coordinate.
struct Use {
    int coordinate, place;
};

struct SiteState {
    Frame<double> frame;
    Location location;
    Double3 force;
    Double3 moved;  // the centre after the update
    Double3 shift;  // what the constraints add to it
};

struct CoordinateState {
    Observation observed;
    Vectors gradients{};
    double energy = 0, slope = 0;  // V and dV/dlambda
    double force = 0;              // its own, and what transformations pass on to it
    double power = 0;              // dV/dt at fixed positions
};

/// The head of a packed State. All of it is doubles, so that it can travel as a list of numbers.
struct Progress {
    double valueSamples = 0, forceSamples = 0, hasWork = 0, time = 0, hasCentres = 0;
};

struct RowHead {
    std::int64_t step = 0;
    double time = 0;
    bool hasValues = false, hasForces = false;
};

struct Constants {
    double startTime = 0;
    double timeStep = 0;
    double timePerStep = 0;  // 0 in a minimisation
    double inverseRadius2 = 0;
    double constraintTolerance = 0;
    int valueInterval = 0, forceInterval = 0;
    bool averageValues = false, averageForces = false;
    bool transforms = false;
    int groupCount = 0;  // the sites of groups come first, and those of cylinders after them
};

template <template <class> class Span>
struct Tables {
    Constants constants;
    Span<const Site> sites;
    Span<const Use> uses;
    Span<const Coordinate> coordinates;
    Span<const Node> nodes;

    Span<SiteState> siteStates;
    Span<CoordinateState> coordinateStates;
    Span<TapeEntry> tape;
    Span<RowHead> now;  // one element: the step that the coordinates were measured at

    Span<Progress> progress;  // one element
    Span<Double3> previousCentres;
    Span<CoordinateHistory> histories;

    Span<int> rowCount;  // one element
    Span<RowHead> rowHeads;
    Span<CoordinateRow> rowEntries;  // at row * coordinates + coordinate

    WAVEMD_HOST_DEVICE int siteCount() const { return static_cast<int>(sites.size()); }
    WAVEMD_HOST_DEVICE int coordinateCount() const { return static_cast<int>(coordinates.size()); }
};

/// The first subject of a FaultKind::pull. The second is the coordinate, and the third one of its vectors.
enum class Trouble : std::uint8_t {
    tooFar,  // values: the distance and its limit
    notFinite,
    impossibleReference,  // values: the reference
    emptyCylinder,
    constraintFailed,  // values: where the coordinate is and where it should be
};

struct Complaint {
    Trouble trouble{};
    int coordinate = 0;
    int vector = 0;
    double first = 0, second = 0;
};

}  // namespace wavemd::pull
