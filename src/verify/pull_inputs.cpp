#include "verify/pull_inputs.hpp"

#include <algorithm>
#include <numeric>

#include "verify/couplings.hpp"

namespace wavemd::verify {

int PullBuilder::group(const Double3& fractions, int atoms) {
    const Double3 point = fractions * system.start.box;
    std::vector<int> nearest(system.start.x.size());
    std::iota(nearest.begin(), nearest.end(), 0);
    std::ranges::sort(nearest, {}, [&](int atom) { return norm2(system.start.x[atom].as<double>() - point); });
    nearest.resize(atoms);
    settings.groups.push_back({.atoms = nearest, .referenceAtom = nearest[0]});
    return static_cast<int>(settings.groups.size()) - 1;
}

pull::CoordinateSettings& PullBuilder::coordinate(pull::Geometry geometry, std::vector<int> groups, double initial) {
    return settings.coordinates.emplace_back(pull::CoordinateSettings{.geometry = geometry,
                                                                      .groups = std::move(groups),
                                                                      .direction = Double3{2, 3, 6} / 7,
                                                                      .initial = initial,
                                                                      .forceConstant = 1000});
}

pull::CoordinateSettings& PullBuilder::transformation(std::string expression) {
    pull::CoordinateSettings& added = coordinate(pull::Geometry::transformation, {}, 0);
    added.potential = pull::Potential::constantForce;
    added.forceConstant = 200;
    added.expression = std::move(expression);
    return added;
}

Input pulled(const Input& input, const std::function<void(PullBuilder&)>& build) {
    return [=] {
        io::RunInput made = input();
        PullBuilder builder(made);
        build(builder);
        return made;
    };
}

namespace {

using pull::Geometry;

/// The last distance lies beyond its axis, and the second dihedral's axis has a gap.
void addExternalCoordinates(PullBuilder& pull) {
    const int a = pull.group({0.3, 0.3, 0.35});
    const int b = pull.group({0.5, 0.4, 0.5});
    const int c = pull.group({0.35, 0.6, 0.45});
    const int d = pull.group({0.4, 0.55, 0.7}, 1);
    pull.coordinate(Geometry::distance, {a, b}, 0);
    pull.coordinate(Geometry::dihedral, {a, b, b, c, c, d}, 0);
    pull.coordinate(Geometry::dihedral, {b, a, a, c, c, d}, 0);
    pull.transformation("x1 * x1");
    pull.coordinate(Geometry::distance, {b, d}, 0);
    pull.coordinate(Geometry::dihedral, {a, c, c, b, b, d}, 0);
    pull.coordinate(Geometry::dihedral, {d, a, a, b, b, c}, 0);
    for (pull::CoordinateSettings& each : pull.settings.coordinates) each.potential = pull::Potential::external;
}

}  // namespace

Input withAwh(bool convolved, std::int64_t firstStep, const std::vector<std::vector<int>>& biases) {
    return [=] {
        io::RunInput input =
            pulled(smoothArgon(barostat(md::Barostat::none), cubeShape, 173), addExternalCoordinates)();
        md::Settings& run = input.system.settings;
        run.firstStep = firstStep;
        if (firstStep > 0) run.startTime = 126 * run.timeStep - run.timeAt(firstStep);
        const std::array<awh::DimensionSettings, 7> dimensions{
            {{.coordinate = 0, .start = 0.1, .end = 1.3, .forceConstant = 400, .diffusion = 1, .initial = 0.5},
             {.coordinate = 1, .start = -180, .end = 180, .period = 360, .forceConstant = 5, .diffusion = 1},
             {.coordinate = 2, .start = 120, .end = -120, .period = 360, .forceConstant = 5, .diffusion = 1},
             {.coordinate = 3, .start = 0.1, .end = 0.6, .forceConstant = 60, .diffusion = 1},
             {.coordinate = 4, .start = 0.05, .end = 0.25, .forceConstant = 200, .diffusion = 1},
             {.coordinate = 5, .start = -180, .end = 180, .period = 360, .forceConstant = 3, .diffusion = 1},
             {.coordinate = 6, .start = -150, .end = 150, .period = 360, .forceConstant = 2, .diffusion = 1}}};
        awh::Settings& settings =
            input.awh.emplace(awh::Settings{.seed = 5, .sampleInterval = 1, .convolved = convolved});
        for (const std::vector<int>& used : biases) {
            awh::BiasSettings& bias = settings.biases.emplace_back();
            for (const int dimension : used) bias.dimensions.push_back(dimensions.at(dimension));
        }
        return input;
    };
}

}  // namespace wavemd::verify
