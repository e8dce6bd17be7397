#include <gtest/gtest.h>

#include "md/update/coupling/barostat.hpp"
#include "md/update/coupling/thermostat.hpp"
#include "md/update/integration/move.hpp"

namespace wavemd::md {
namespace {

TEST(RandomSequence, ChiSquaredHasItsMeanAndVarianceForAnyCount) {
    constexpr int samples = 20000;
    constexpr double standardErrors = 4;
    for (const double count : {0.4, 1.0, 2.0, 7.5, 1e6}) {
        double mean = 0;
        double variance = 0;
        for (int step = 0; step < samples; ++step) {
            const double value = RandomSequence(1, step, RandomUse::thermostat, 0).chiSquared(count);
            mean += value / samples;
            variance += (value - count) * (value - count) / samples;
        }
        EXPECT_NEAR(mean, count, standardErrors * std::sqrt(2 * count / samples));
        EXPECT_NEAR(variance, 2 * count, standardErrors * 2 * count * std::sqrt((2 + 12 / count) / samples));
    }
}

TEST(RandomSequence, DependsOnEveryArgumentInFull) {
    constexpr std::int64_t high = std::int64_t{1} << 32;
    const auto base = randomBits(1, 2, RandomUse::friction, 3);
    EXPECT_NE(base, randomBits(1 + high, 2, RandomUse::friction, 3));
    EXPECT_NE(base, randomBits(1, 2 + high, RandomUse::friction, 3));
    EXPECT_NE(base, randomBits(1, 2, RandomUse::barostat, 3));
    EXPECT_NE(base, randomBits(1, 2, RandomUse::friction, 4));
}

TEST(NoiseTable, HasTheMomentsOfANormalDistribution) {
    std::array<double, 5> moments{};
    for (const double value : makeNoiseTable()) {
        for (int power = 0; power < 5; ++power) moments[power] += std::pow(value, power) / noiseTableSize;
    }
    EXPECT_EQ(moments[0], 1);
    EXPECT_EQ(moments[1], 0);
    EXPECT_NEAR(moments[2], 1, 1e-7);  // the rounding of floats
    EXPECT_NEAR(moments[4], 3,
                4e-3);  // the table ends at 4 deviations; the last 6e-5 of the weight has x^4 ~ 300 +- 60
}

TEST(Annealing, InterpolatesJumpsAndRepeats) {
    const std::vector<AnnealingPoint> points{{0, 1}, {0, 100}, {2, 300}, {2, 50}, {4, 150}};
    HeatBath<double> bath{.annealing = Annealing::single, .firstPoint = 1, .pointCount = 4};
    EXPECT_DOUBLE_EQ(annealedTemperature(bath, points, 0.5), 150);
    EXPECT_DOUBLE_EQ(annealedTemperature(bath, points, 3), 100);
    EXPECT_DOUBLE_EQ(annealedTemperature(bath, points, 9), 150);
    bath.annealing = Annealing::periodic;
    EXPECT_DOUBLE_EQ(annealedTemperature(bath, points, 9), 200);
}

TEST(BoxReduction, KeepsTheLatticeAndLeavesABoxAtTheLimitAlone) {
    CouplingState<double> state{.box = {{4, 0, 0}, {2.25, 4, 0}, {2, -2.25, 3}}};
    reduceBox(state);
    EXPECT_EQ(state.box, (Tensor{{4, 0, 0}, {-1.75, 4, 0}, {0.25, 1.75, 3}}));
    const Tensor dodecahedron{{4, 0, 0}, {0, 4, 0}, {2.001, 2.001, 2.83}};
    state.box = dodecahedron;
    reduceBox(state);
    EXPECT_EQ(state.box, dodecahedron);
}

TEST(Barostats, LeaveABoxAtItsSurfaceTensionAsItIs) {
    // A tension of 300 bar nm in a box 5 nm high lowers the lateral pressure by 60 bar.
    const CouplingParameters parameters{.geometry = PressureGeometry::surfaceTension,
                                        .barostatPeriod = 0.02,
                                        .barostatTime = 1,
                                        .pressure = diagonalMatrix(Double3{300, 300, 1}),
                                        .compressibility = unitTensor() * 4.5e-5};
    const Tensor box = diagonalMatrix(Double3{3, 4, 5});
    const Tensor pressure = diagonalMatrix(Double3{-58, -60, 1});
    EXPECT_EQ(berendsenScaling(parameters, pressure, box), unitTensor());
    EXPECT_EQ(cellRescaling(parameters, pressure, box, 0, {1, 0, RandomUse::barostat, 0}), unitTensor());
    EXPECT_GT(berendsenScaling(parameters, unitTensor(), box).x.x, 1);
}

}  // namespace
}  // namespace wavemd::md
