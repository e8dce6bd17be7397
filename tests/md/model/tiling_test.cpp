#include "md/model/tiling.hpp"

#include <gtest/gtest.h>

#include "io/built_in_input.hpp"
#include "md/reference/forces/reference_forces.hpp"
#include "support/comparisons.hpp"

namespace wavemd::md {
namespace {

TEST(Tiling, EachCopyFeelsTheForcesOfTheUnit) {
    const System unit = io::readBuiltInInput("bench-amber").system;
    const System all = tiled(unit, {2, 1, 1});
    const auto forcesOf = [](const System& system) {
        return ReferenceForces(system).compute(inDouble(system.start.x), system.start.box, 0).forces;
    };
    const std::vector<Double3> once = forcesOf(unit);
    std::vector<Double3> twice = once;
    twice.insert(twice.end(), once.begin(), once.end());
    // Shifted positions round by 2^-22 nm in each of three dimensions, and an atom's bonds add up to 1e6 kJ/mol/nm^2.
    constexpr double shiftRounding = 3 * 0x1p-22 * 1e6;
    EXPECT_TRUE(test::within(forcesOf(all), twice, shiftRounding));
    EXPECT_EQ(all.settings.thermostat.groups[1].degreesOfFreedom,
              2 * unit.settings.thermostat.groups[1].degreesOfFreedom);
}

}  // namespace
}  // namespace wavemd::md
