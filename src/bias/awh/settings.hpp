#pragma once

#include <cstdint>
#include <vector>

// The AWH settings of an .mdp file, as plain data. Comments give the .mdp names.
namespace wavemd::awh {

enum class Target { constant, cutOff, boltzmann, localBoltzmann };

/// Places are in nm, degrees or lambda states.
struct DimensionSettings {
    bool isLambda = false;  // awh1-dim1-coord-provider
    int coordinate = 0;     // awh1-dim1-coord-index, from 0
    double start = 0, end = 0;
    double period = 0;         // as grompp found it; 0 without one
    double forceConstant = 0;  // per nm or per rad
    double diffusion = 0;
    double initial = 0;  // where grompp found the coordinate
    double coverDiameter = 0;
};

struct BiasSettings {
    Target target = Target::constant;
    double betaScaling = 0;  // awh1-target-beta-scaling
    double cutOff = 0;       // awh1-target-cutoff
    bool growsLinearly = false;
    double growthFactor = 3;
    bool hasUserData = false;
    bool scalesByMetric = false;  // awh1-target-metric-scaling
    double metricLimit = 10;
    double initialError = 10;
    int shareGroup = 0;
    bool equilibrates = false;  // awh1-equilibrate-histogram
    double histogramTolerance = 0.2;
    std::vector<DimensionSettings> dimensions;
};

struct Settings {
    int outputInterval = 0;  // awh-nstout
    std::int64_t seed = 0;
    int sampleInterval = 10;     // awh-nstsample
    int samplesPerUpdate = 100;  // awh-nsamples-update
    bool convolved = true;       // awh-potential
    bool shared = false;         // awh-share-multisim
    std::vector<BiasSettings> biases;
};

}  // namespace wavemd::awh
