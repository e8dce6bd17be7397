#include <fmt/core.h>

#include "md/reference/forces/reference_forces.hpp"
#include "md/step/simulation.hpp"
#include "step/measurements.hpp"

namespace wavemd::benchmarks {
namespace {

/// The positions and forces of a step without energies, just before the second search.
md::StepReport stepWithTheOldestList(gpu::Device& device, const md::System& system) {
    const auto simulation = md::makeDeviceSimulation(device, system, {});
    do {
        simulation->advance({});
    } while ((simulation->step() + 1) % simulation->searchInterval() != 0);
    simulation->advance({.positions = true, .forces = true});
    simulation->finish();
    return simulation->takeReport().value();  // NOLINT(bugprone-unchecked-optional-access): value() throws
}

std::vector<Float3> referenceForcesAt(const md::System& system, const md::StepReport& at) {
    return md::makeReferenceSimulation(system, {})->evaluate(at.step, at.x, at.box).f;
}

double rootMeanSquareDistance(const std::vector<Float3>& a, const std::vector<Float3>& b) {
    double sum = 0;
    for (std::size_t atom = 0; atom < a.size(); ++atom) sum += norm2(a[atom] - b[atom]);
    return std::sqrt(sum / static_cast<double>(a.size()));
}

}  // namespace

bool checkAccuracy(gpu::Device& device, const md::System& system) {
    const md::StepReport step = stepWithTheOldestList(device, system);
    // The mesh's error falls as the spacing to the power of the order, so this one is some fifty times as accurate.
    md::System converged = system;
    converged.settings.pme.order += 2;
    converged.settings.pme.grid = system.settings.pme.grid * 3 / 2;
    const std::vector<Float3> exact = referenceForcesAt(converged, step);

    // The reference has no buffer to err by, which makes the limit a little stricter than the input's own.
    const double asked = rootMeanSquareDistance(referenceForcesAt(system, step), exact);
    const double found = rootMeanSquareDistance(step.f, exact);
    fmt::print("step {}: RMS force error {:.4f} kJ/mol/nm, {:.4f} times the input's {:.4f}\n", step.step, found,
               found / asked, asked);
    return found <= 1.1 * asked;
}

}  // namespace wavemd::benchmarks
