#include <gmock/gmock.h>

#include "io/tpr.hpp"
#include "md/step/simulation.hpp"
#include "pull/rig.hpp"

namespace wavemd::pull::test {
namespace {

WAVEMD_ON_EVERY_BACKEND(BiasLists);

TEST_P(BiasLists, TwoUmbrellasPullLikeOneOfTwiceTheStrength) {
    const io::RunInput input = io::readTpr(WAVEMD_DATA_DIR "/umbrella-1.tpr");
    const std::unique_ptr<gpu::Device> device =
        GetParam() ? std::make_unique<gpu::Device>(GetParam().value()) : nullptr;
    const auto lastReport = [&](int biases) {
        Settings settings = input.pull.value();
        settings.coordinates.at(0).forceConstant /= biases;
        std::vector<std::unique_ptr<Pull>> pulls;
        md::SimulationOptions options;
        for (int k = 0; k < biases; ++k)
            options.biases.push_back(pulls.emplace_back(std::make_unique<Pull>(settings, input.system)).get());
        const auto simulation = md::makeSimulation(device.get(), input.system, options);
        for (int step = 0; step < 3; ++step) simulation->advance({});
        simulation->advance({.energies = true, .forces = true, .state = true});
        simulation->finish();
        return simulation->takeReport().value();
    };
    const md::StepReport one = lastReport(1);
    const md::StepReport two = lastReport(2);
    constexpr double rounding = 1e-4;  // of floats, over four steps
    const double energy = one.energies.value()[md::EnergyTerm::pull];
    EXPECT_GT(energy, 0);
    EXPECT_NEAR(two.energies.value()[md::EnergyTerm::pull], energy, rounding * energy);
    EXPECT_LT(norm(two.f.at(0) - one.f.at(0)), rounding * norm(one.f.at(0)));
    EXPECT_THAT(two.state.value().biases, testing::SizeIs(2));
}

}  // namespace

}  // namespace wavemd::pull::test
