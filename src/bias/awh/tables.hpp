#pragma once

#include <cstdint>

#include "bias/awh/grid.hpp"

// The accelerated weight histogram method: Lindahl, Lidmar and Hess, J. Chem. Phys. 141, 044110 (2014). Free energies
// and biases are in kT. A state is all doubles, so that it can travel as a list of numbers.
namespace wavemd::awh {

struct Point {
    double target = 1, freeEnergy = 0, bias = 0;
    double newWeight = 0;       // since the last update
    double coveringWeight = 0;  // this walker's, since the last covering
    double weight = 0, referenceWeight = 0;
    double logPmf = 0;  // the logarithm of the unbiased histogram
    double newVisits = 0, visits = 0;
    double ownWeight = 0;  // this walker's part of `weight`
};

/// The state of a bias, apart from its points.
struct Head {
    Values values{};  // of the coordinates at the last step
    double umbrellaPoint = 0;
    double energyOffset = 0;  // undoes the jumps of the potential
    double histogramSize = 0;
    double inInitialStage = 0, equilibrates = 0;
    double logSampleWeight = 0, mostLogSampleWeight = 0;
    double updates = 0;
};

/// The sums behind a point's friction tensor. Each level cuts the time into blocks that are twice as long as those of
/// the one before, and the last has one block. These are the places of a level's numbers.
struct FrictionLayout {
    static constexpr int levels = 7;
    static constexpr int weight = 0, squares = 1;                  // w and w^2 in the present block
    static constexpr int pastSquaredWeights = 2, pastSquares = 3;  // (sum w)^2 and w^2 of the earlier blocks
    static constexpr int length = 4, block = 5;

    int dimensions = 0;

    /// w f in the present block, and (sum w) (sum w f) of the earlier ones.
    static constexpr int force(int d) { return 6 + 2 * d; }
    static constexpr int pastForce(int d) { return 7 + 2 * d; }
    /// The lower triangle of the tensor, by rows.
    constexpr int element(int k) const { return force(dimensions) + k; }
    constexpr int elements() const { return dimensions * (dimensions + 1) / 2; }
    constexpr int perLevel() const { return element(elements()); }
    constexpr int perPoint() const { return levels * perLevel(); }
};

struct Bias {
    Grid grid;
    bool samplesOnHost = false;  // with a lambda axis, since that needs the step's energies
    int firstPoint = 0, firstFriction = 0;
};

struct Constants {
    double kT = 0, startTime = 0, timeStep = 0;
    std::int64_t seed = 0;
    int sampleInterval = 0;
    bool convolved = false;

    WAVEMD_HOST_DEVICE bool samplesAt(std::int64_t step) const { return step > 0 && step % sampleInterval == 0; }
    WAVEMD_HOST_DEVICE bool drawsAt(std::int64_t step) const { return step % sampleInterval == 0; }
};

/// The sums of w and w f over some of the neighbours.
struct Weighing {
    static constexpr int mostParts = 64;

    double weight = 0;
    Values force{};
};

template <template <class> class Span>
struct Tables {
    Constants constants;
    Span<const Bias> biases;
    Span<Head> heads;
    Span<Point> points;
    Span<double> friction;
    Span<double> weights;  // of the neighbours
    Span<Weighing> parts;  // the first ends as the whole
};

}  // namespace wavemd::awh
