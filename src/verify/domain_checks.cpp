// The kernels of a system that is split over ranks. One rank sends each message to itself.
#include "md/domain/crew.hpp"
#include "modules/assembly.hpp"
#include "verify/couplings.hpp"
#include "verify/potentials.hpp"
#include "verify/pull_inputs.hpp"
#include "verify/short_run.hpp"
#include "verify/tolerances.hpp"

namespace wavemd::verify {
namespace {

void addMovingConstraint(PullBuilder& pull) {
    const int from = pull.group({0.3, 0.3, 0.35});
    pull::CoordinateSettings& added =
        pull.coordinate(pull::Geometry::distance, {from, pull.group({0.5, 0.4, 0.5}, 5)}, 0.6);
    added.potential = pull::Potential::constraint;
    added.rate = 1;
    pull.settings.constraintTolerance = 1e-7;
}

/// The sum of the pair forces of eight regions, or without a device those of the whole.
Results forcesOfRegions(gpu::Device* device) {
    const io::RunInput input = argon()();
    const md::System& system = input.system;
    constexpr Int3 split{2, 2, 2};
    std::vector<Double3> sum(system.start.x.size());
    for (int region = 0; region < (device != nullptr ? split.x * split.y * split.z : 1); ++region) {
        md::Crew crew(comm::Ranks::alone(), {.regions = split, .onlyRegion = region});
        const modules::Assembly engine(
            device, input, {.forces = {.everyStepSearches = true}, .crew = device != nullptr ? &crew : nullptr});
        const std::vector<Float3> forces = engine.simulation().evaluate(0, system.start.x, system.start.box).f;
        for (std::size_t atom = 0; atom < sum.size(); ++atom) sum[atom] += forces[atom].as<double>();
    }
    const std::vector<double> forces = flattened(sum);
    return {{"forces", forces, forceTolerance(system, forces, 0)}};
}

}  // namespace

std::vector<Check> domainChecks() {
    const std::vector<std::string> ofMesh{"domain.cell", "domain.planes", "domain.tiles", "domain.vectors",
                                          "domain.wrap"};
    return {againstReference("domain.water", ofMesh, {.input = water(quickBarostat(2)), .asDomain = true}),
            againstReference("domain.salt", ofMesh,
                             {.input = salt(45, ljMesh),
                              .steps = 2,
                              .summation = fixedPoint,
                              .shapes = {.fftLaunches = 5},
                              .asDomain = true}),
            againstReference("domain.pull", {"domain.shift"},
                             {.input = pulled(smoothArgon(), addMovingConstraint), .steps = 2, .asDomain = true}),
            {"domain.regions",
             {"sort.*-arrivals", "domain.work", "domain.route", "domain.settle"},
             [](gpu::Device& device) { return forcesOfRegions(&device); },
             [](const gpu::DeviceProperties&) { return forcesOfRegions(nullptr); }}};
}

}  // namespace wavemd::verify
