#include "md/neighbours/verlet_buffer.hpp"

#include <gtest/gtest.h>

#include "io/built_in_input.hpp"
#include "md/model/built_in.hpp"

namespace wavemd::md {
namespace {

// Both programs round up to 0.001 nm, and GROMACS rounds masses and charges to a percent first.
constexpr double oneStepOfRounding = 0.0011;

VerletBuffer buffersOf(const System& system) { return {system, effectiveDensity(system)}; }

TEST(VerletBuffers, AreThoseOfGromacsForAPlainList) {
    struct Printed {
        const char* input;
        double every10, every20;
    };
    // The "equivalent classical 1x1 list" in the log of gmx mdrun 2026.3, with -nstlist 10 and 20. The pressure
    // tolerance decides for argon.
    for (const Printed& printed : {Printed{"peptide", 0.034, 0.097}, Printed{"charmm", 0.035, 0.098},
                                   Printed{"tip4p", 0.040, 0.111}, Printed{"argon-100", 0.011, 0.028}}) {
        const VerletBuffer buffers = buffersOf(io::readBuiltInInput(printed.input).system);
        EXPECT_NEAR(buffers.bufferFor(10), printed.every10, oneStepOfRounding) << printed.input;
        EXPECT_NEAR(buffers.bufferFor(20), printed.every20, oneStepOfRounding) << printed.input;
    }
}

TEST(VerletBuffers, AreTheSmallestThatKeepTheirShareOfTheTolerance) {
    const System system = makeWater();
    const VerletBuffer buffers = buffersOf(system);
    const double allowed = 0.4 * system.settings.pairList.driftTolerance;
    const double buffer = buffers.bufferFor(25, 0.4);
    EXPECT_LE(buffers.errors(25, buffer).drift, allowed);
    EXPECT_GT(buffers.errors(25, buffer - 0.001).drift, allowed);
    EXPECT_EQ(buffers.bufferFor(1), 0);
}

TEST(VerletBuffers, AllowForAtomsThatStartAtRest) {
    EXPECT_GT(buffersOf(makeWater({.molecules = 64, .temperature = 0})).bufferFor(20), 0.05);
}

TEST(EffectiveDensity, IgnoresTheEmptyPartOfABox) {
    System system = makeArgon({.molecules = 512});
    setCutOff(system, system.start.box.x.x / 4);
    const double liquid = 512 / determinant(system.start.box);
    system.start.box.z.z *= 5;
    EXPECT_NEAR(effectiveDensity(system) / liquid, 1, 1e-6);  // each cell holds 8 atoms or none; the box is in floats
}

}  // namespace
}  // namespace wavemd::md
