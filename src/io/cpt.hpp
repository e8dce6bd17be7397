#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/vector.hpp"
#include "io/output_file.hpp"
#include "md/model/alchemy_state.hpp"
#include "md/model/settings.hpp"

namespace wavemd::io {

/// The kinetic energy tensors of each temperature group. They may be empty: GROMACS then computes them from the
/// velocities, and it leaves them out itself when it has no current ones.
struct KineticState {
    std::vector<Tensor> halfStep;
    std::vector<Tensor> fullStep;
};

/// Samples of dH/dlambda and the like that wait for the next frame of the energy file.
struct DhdlSamples {
    std::vector<std::vector<float>> series;
    double startTime = 0;
};

/// The sums behind the averages of the energy file and the log, term by term. They cover the steps before the
/// checkpoint's.
struct EnergyHistory {
    std::int64_t steps = 0;  // since the last frame
    std::int64_t samples = 0;
    std::vector<double> sums;
    std::vector<double> squaredDeviations;
    std::int64_t totalSteps = 0;  // since the start of the simulation
    std::int64_t totalSamples = 0;
    std::vector<double> totalSums;
    DhdlSamples dhdl;
};

struct PullCoordinateSums {
    double reference = 0;
    double value = 0;
    Double3 vector01, vector23, vector45;
    double force = 0;
    Double3 cylinderCentre;
};

/// The sums behind averaged pull output, since its last rows.
struct PullHistory {
    int valueSamples = 0;
    int forceSamples = 0;
    std::vector<PullCoordinateSums> coordinates;
    std::vector<Double3> groupCentres;
};

struct AwhPointHistory {
    std::array<double, 11> numbers{};  // in the order of the file
    std::int64_t updates = 0;
};

struct AwhBiasHistory {
    bool inInitialStage = false, equilibrates = false;
    double histogramSize = 0;
    std::vector<AwhPointHistory> points;
    int umbrellaPoint = 0;
    double logSampleWeight = 0, mostLogSampleWeight = 0;
    std::int64_t updates = 0;
    int elements = 0, levels = 0;
    std::vector<std::array<double, 11>> friction;  // for each point, level and element of its tensor
};

struct AwhHistory {
    std::vector<AwhBiasHistory> biases;
    double energyOffset = 0;
};

/// The time averages of distance restraints, or of orientation restraints.
struct RestraintHistory {
    double lack = 1;  // the share of the average that lies before the start
    std::vector<double> averages;
};

/// The contents of a GROMACS checkpoint: the state at the start of `step`, before that step's output. Members that the
/// settings do not use are not written, and read as zero or empty. Coupling vectors left empty are written as zeros.
struct Checkpoint {
    std::int64_t step = 0;
    double time = 0;
    int simulationPart = 1;
    std::string writtenBy;  // the program
    /// For the modular simulator, which restarts wrongly from a group of constraints that the box cuts. Empty: `x`.
    std::vector<Float3> wholeMolecules;
    std::string writtenAt;  // the date

    Tensor box;
    Tensor relativeBox;
    Tensor boxVelocity;       // Parrinello-Rahman
    Tensor previousPressure;  // Parrinello-Rahman
    std::vector<Float3> x, v;
    /// The velocities are half a step older than the positions, except in what GROMACS's legacy md-vv wrote.
    bool fullStepVelocities = false;

    std::vector<double> thermostatIntegrals;   // Berendsen and v-rescale, for each group
    std::vector<double> noseHooverPositions;   // xi, at group * chain length + link
    std::vector<double> noseHooverVelocities;  // the same for dxi/dt
    double barostatIntegral = 0;               // Berendsen and C-rescale
    KineticState kinetic;
    md::AlchemyState alchemy;

    EnergyHistory energies;
    bool pulls = false;  // whether the run has pull coordinates; only writing uses it
    PullHistory pull;
    std::vector<Double3> previousPullCentres;  // for every pull group, but only with pull-pbc-ref-prev-step-com
    AwhHistory awh;
    RestraintHistory distances, orientations;
    double cosineMomentum = 0;
    std::vector<FileMark> outputs;  // the log first

    /// What a file that was read says of its run. Writing takes all this from the settings.
    struct Origin {
        int integrator = 0;
        int temperatureGroups = 0;
        unsigned stateEntries = 0;
        bool modularSimulator = false;
        bool doublePrecision = false;  // GROMACS's outputs then hold doubles, and wavemd cannot append to them
    } origin;
};

std::string encodeCheckpoint(const Checkpoint& checkpoint, const md::Settings& settings);

Checkpoint readCheckpoint(const std::string& path);
Checkpoint parseCheckpoint(std::span<const unsigned char> bytes, const std::string& name);

/// Throws an Error unless the checkpoint `name` has the atoms, integrator, groups and kinds of coupling of this input.
void requireSameRun(const Checkpoint& checkpoint, const std::string& name, const md::Settings& settings, int atomCount);

}  // namespace wavemd::io
