#include "md/forces/force_field.hpp"
#include "md/model/built_in.hpp"
#include "support/comparisons.hpp"
#include "support/device_forces.hpp"
#include "support/instruction_sets.hpp"

namespace wavemd::md {
namespace {

ForceResult forcesOnCpu(const System& system, int threads, const test::TermRun& run) {
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = threads});
    gpu::Stream stream(device);
    const Atoms atoms(stream, system, run.summation);
    ForceField field(stream, system, atoms, {.searchInterval = 10});
    field.search(stream);
    field.addForces(stream, {.totals = run.totals});
    field.join(stream);
    return test::readForces(stream, atoms);
}

// Rounded positions and the fitted Ewald term each give 1e-5 of an atom's summed pair forces, which reach 1e4
// kJ/mol/nm. Totals are those errors times 0.3 nm, added in quadrature over 2,400 atoms.
constexpr test::ForceBounds twinBounds{.force = 0.2, .energy = 3, .virial = 3};

System twinWater() { return makeWater({.molecules = 800, .box = octahedronShape, .cutOff = 0.7}); }

TEST(CpuTwins, MatchTheReferenceWithEachInstructionSet) {
    const System system = twinWater();
    const ForceResult expected = test::referenceForces(system);
    test::withEachInstructionSet([&] {
        EXPECT_TRUE(test::within(forcesOnCpu(system, 3, {}), expected, twinBounds));
        EXPECT_TRUE(test::within(forcesOnCpu(system, 1, {.totals = false}).forces, expected.forces, twinBounds.force));
    });
}

TEST(CpuTwins, MatchTheReferenceForManyLjTypesAndExclusionsWithEachInstructionSet) {
    System system = makeChains({.molecules = 150, .box = dodecahedronShape, .cutOff = 0.9});
    system.settings.vdw.modifier = Modifier::forceSwitch;
    system.settings.vdw.switchRadius = 0.7;
    const ForceResult expected = test::referenceForces(system);
    // Bonds across the boundary add as much again.
    test::withEachInstructionSet([&] {
        EXPECT_TRUE(
            test::within(forcesOnCpu(system, 2, {.totals = false}).forces, expected.forces, 2 * twinBounds.force));
    });
}

TEST(CpuTwins, GiveTheSameBitsOnAnyNumberOfThreadsInFixedPoint) {
    const System system = twinWater();
    const ForceResult alone = forcesOnCpu(system, 1, {.summation = Summation::fixedPoint});
    const ForceResult shared = forcesOnCpu(system, 3, {.summation = Summation::fixedPoint});
    EXPECT_TRUE(test::sameBits(alone.forces, shared.forces));
    EXPECT_EQ(alone.energies, shared.energies);
    EXPECT_EQ(alone.virial, shared.virial);
}

}  // namespace
}  // namespace wavemd::md
