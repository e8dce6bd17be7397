#include "md/neighbours/verlet_buffer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "io/built_in_input.hpp"
#include "md/model/built_in.hpp"
#include "md/model/force_options.hpp"
#include "md/model/units.hpp"
#include "md/neighbours/leeway.hpp"
#include "md/neighbours/list_schedule.hpp"
#include "md/neighbours/mobility.hpp"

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

TEST(VerletBuffers, ServeAThousandTypesAndMasses) {
    const System argon = makeArgon({.molecules = 1000});
    System varied = argon;
    Topology& topology = varied.topology;
    topology.ljTypeCount = 1000;
    topology.ljTable.assign(1000UL * 1000, argon.topology.ljTable[0]);
    std::iota(topology.ljTypes.begin(), topology.ljTypes.end(), 0);
    EXPECT_EQ(buffersOf(varied).bufferFor(50), buffersOf(argon).bufferFor(50));

    // Masses that are lumped together count as the lightest of them, which errs on the safe side.
    for (int atom = 0; atom < 1000; ++atom) topology.masses[atom] *= std::pow(1.004F, static_cast<float>(atom));
    const AtomClasses atoms = classifyAtoms(topology);
    EXPECT_LE(atoms.mobilities.size(), 48U);
    for (const AtomClass& kind : atoms.classes)
        EXPECT_LE(atoms.mobilities[kind.mobility].mass, topology.masses[kind.ljType]);
}

System withBath(System system) {
    system.settings.thermostat.kind = Thermostat::velocityRescale;
    return system;
}

ListSchedule scheduleOf(const System& system) { return chooseListSchedule(system, {}, effectiveDensity(system)); }

TEST(ListSchedules, KeepAnIntervalOfOne) {
    System system = withBath(makeArgon());
    ASSERT_GT(scheduleOf(system).searchInterval, 10);
    system.settings.pairList.interval = 1;
    EXPECT_EQ(scheduleOf(system).searchInterval, 1);
    EXPECT_EQ(chooseListSchedule(system, {.searchInterval = 5}, 20).searchInterval, 5);
}

TEST(ListSchedules, KeepTheInputsListWithoutAThermostat) {
    for (const double temperature : {0, 300}) {
        System system = makeArgon({.temperature = temperature});
        system.settings.pairList.interval = 7;
        system.settings.pairList.radius = 0.95;
        EXPECT_EQ(scheduleOf(system).searchInterval, 7);
        EXPECT_EQ(scheduleOf(system).innerRadius, 0.95);
    }
}

TEST(ListSchedules, ReachAsFarAsTheAtomsOfAGasFly) {
    System system = withBath(makeArgon({.box = diagonalMatrix(Double3{20, 20, 20}), .keepBoxSize = true}));
    system.settings.timeStep = 0.02;
    const ListSchedule schedule = scheduleOf(system);
    const double speed = std::sqrt(boltzmann * 300 / system.topology.masses[0]);
    EXPECT_GT(Leeway::of(system, schedule).ofAtom[0], 5 * speed * schedule.searchInterval * 0.02);
}

TEST(RepulsiveCores, EndJustInsideSigma) {
    const System system = makeArgon();
    const auto [c6, c12] = system.topology.ljTable[0];
    const double core = repulsiveCores(system)[0];
    EXPECT_NEAR(c12 / std::pow(core, 12) - c6 / std::pow(core, 6), 0.1 * boltzmann * expectedTemperature(system), 1e-9);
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
