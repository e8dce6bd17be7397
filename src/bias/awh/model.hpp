#pragma once

#include <span>
#include <string>
#include <vector>

#include "bias/awh/settings.hpp"
#include "bias/awh/tables.hpp"
#include "md/model/settings.hpp"
#include "pull/settings.hpp"

namespace wavemd::awh {

/// What only the host needs of a bias.
struct Rules {
    BiasSettings given;
    Values units{};  // nm or rad, for each of the user's
    Indices start{}, coverRadii{};
    double firstHistogramSize = 0;
    int updatesPerCoverCheck = 1;
    int walkers = 1;
    std::vector<double> userPmf, userTarget;  // for each point, or empty
};

/// The settings, checked and laid out.
struct Model {
    Settings settings;
    Constants constants;
    std::vector<Bias> biases;
    std::vector<Rules> rules;
    std::vector<md::Lambdas> lambdaStates;
    int pointCount = 0, frictionCount = 0, mostNeighbours = 0;

    std::int64_t updateInterval() const { return std::int64_t{settings.sampleInterval} * settings.samplesPerUpdate; }
    bool updatesAt(std::int64_t step) const { return step > 0 && step % updateInterval() == 0; }
    bool reportsAt(std::int64_t step) const {
        return settings.outputInterval > 0 && step % settings.outputInterval == 0;
    }
};

/// Throws an Error that names the bias and the dimension.
Model makeModel(const Settings& settings, const pull::Settings& pulling, const md::Settings& run);

/// Takes the rows of a file of -awh: the coordinates, the PMF in kT, and the target at once or three columns later.
void takeUserData(Model& model, int bias, const std::vector<std::vector<double>>& rows, const std::string& name);

struct State {
    std::vector<Head> heads;
    std::vector<Point> points;
    std::vector<double> friction;

    /// With no sample, and all else at its default.
    explicit State(const Model& model);
    /// From the three parts, one after the other.
    State(const Model& model, std::span<const double> numbers);
    std::vector<double> numbers() const;
};

}  // namespace wavemd::awh
