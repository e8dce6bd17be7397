#include "verify/pull_inputs.hpp"

#include <algorithm>
#include <numeric>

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

}  // namespace wavemd::verify
