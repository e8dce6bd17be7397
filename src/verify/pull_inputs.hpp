#pragma once

#include "verify/inputs.hpp"

namespace wavemd::verify {

/// Adds groups and coordinates to an input.
class PullBuilder {
public:
    explicit PullBuilder(io::RunInput& input) : system(input.system), settings(input.pull.emplace()) {
        settings.groups.emplace_back();
        settings.valueInterval = settings.forceInterval = 1;
        settings.printReference = settings.printComponents = true;
    }

    /// The atoms nearest to a point in fractions of the box vectors. Returns the number of the group.
    int group(const Double3& fractions, int atoms = 3);

    /// An umbrella along a slanted direction.
    pull::CoordinateSettings& coordinate(pull::Geometry geometry, std::vector<int> groups, double initial);
    pull::CoordinateSettings& transformation(std::string expression);

    const md::System& system;
    pull::Settings& settings;
};

Input pulled(const Input& input, const std::function<void(PullBuilder&)>& build);

/// Argon with seven coordinates, of which each bias takes those that it lists. After step 0, the time is late enough
/// for the blocks of the friction to double.
Input withAwh(bool convolved, std::int64_t firstStep, const std::vector<std::vector<int>>& biases);

}  // namespace wavemd::verify
