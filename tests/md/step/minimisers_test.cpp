#include <gmock/gmock.h>

#include "md/model/built_in.hpp"
#include "runs.hpp"
#include "support/devices.hpp"

namespace wavemd::md {
namespace {

DescentTrial lowestOf(gpu::Device* device, const System& system, DescentTrial::Outcome expected) {
    const auto simulation = makeSimulation(device, system, {});
    DescentTrial trial = simulation->descend();
    DescentTrial lowest = trial;
    while (trial.outcome == DescentTrial::Outcome::continuing && trial.step < 1000) {
        trial = simulation->descend();
        if (trial.accepted) lowest = trial;
    }
    EXPECT_EQ(trial.outcome, expected);
    return lowest;
}

/// Four beads whose FENE bonds are all that hold them against harmonic springs.
System tautChain(Integrator minimiser, double tolerance) {
    System system = test::idealGas(4);
    system.settings.integrator = minimiser;
    system.settings.minimisation = {.forceTolerance = tolerance, .stepSize = 0.2};
    for (int bead = 0; bead < 4; ++bead) {
        system.start.x[bead] = {1 + 0.2F * static_cast<float>(bead), 1 + 0.05F * static_cast<float>(bead % 2), 1};
        if (bead == 0) continue;
        system.topology.interactions[InteractionKind::feneBond].add({bead - 1, bead}, {0.3, 100});
        system.topology.interactions[InteractionKind::bond].add({bead - 1, bead}, {0.5, 900});
    }
    return system;
}

WAVEMD_ON_EVERY_DEVICE(Minimisers);

TEST_P(Minimisers, FindAKnownMinimumPastStepsThatOverstretchABond) {
    // 100 r / (1 - r^2 / 0.09) = 900 (0.5 - r)
    const auto excess = [](double r) { return 100 * r / (1 - r * r / 0.09) - 900 * (0.5 - r); };
    double r = 0.28;
    for (int round = 0; round < 20; ++round) r -= excess(r) * 1e-7 / (excess(r + 1e-7) - excess(r));
    const double energy = 3 * (-4.5 * std::log(1 - r * r / 0.09) + 450 * (0.5 - r) * (0.5 - r));
    for (const Integrator minimiser :
         {Integrator::steepestDescent, Integrator::conjugateGradients, Integrator::quasiNewton}) {
        for (gpu::Device* where : {&device(), static_cast<gpu::Device*>(nullptr)}) {
            const DescentTrial lowest = lowestOf(where, tautChain(minimiser, 1), DescentTrial::Outcome::converged);
            EXPECT_NEAR(lowest.energies.potential, energy, 1e-3);
        }
    }
}

TEST_P(Minimisers, EndAtMachinePrecision) {
    // A force F is worth F^2 / 2k, and a float's rounding of the energy hides less than that.
    constexpr double stiffness = 8000;
    constexpr double energy = 90;
    const double hidden = std::sqrt(2 * stiffness * energy * 0x1p-24);
    for (const Integrator minimiser : {Integrator::conjugateGradients, Integrator::quasiNewton})
        EXPECT_LT(lowestOf(&device(), tautChain(minimiser, 0), DescentTrial::Outcome::stepTooSmall).largestForce,
                  hidden);
}

TEST_P(Minimisers, NameABondThatStartsOverstretched) {
    System system = tautChain(Integrator::quasiNewton, 1);
    system.start.x[3].x += 0.2F;
    EXPECT_THAT(test::errorOf([&] { makeSimulation(&device(), system, {})->descend(); }),
                testing::HasSubstr("longer than its FENE potential"));
}

TEST(Minimiser, KeepsConstraintsAndBeatsSteepestDescent) {
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    System system = test::constrainedChains(test::ChainBonds::stars);
    std::vector<double> energies;
    for (const Integrator minimiser :
         {Integrator::steepestDescent, Integrator::conjugateGradients, Integrator::quasiNewton}) {
        system.settings.integrator = minimiser;
        const auto simulation = makeSimulation(&device, system, {});
        while (simulation->descend().evaluations < 60) {
        }
        const EnergySample lowest = simulation->lowestPoint().energies.value();
        EXPECT_LT(lowest.constraintRmsd, 1e-5);
        energies.push_back(lowest.potential);
    }
    EXPECT_LT(std::max(energies[1], energies[2]), energies[0]);
}

}  // namespace
}  // namespace wavemd::md
