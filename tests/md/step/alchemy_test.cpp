#include <gmock/gmock.h>

#include "md/model/perturbation.hpp"
#include "runs.hpp"
#include "support/device_forces.hpp"
#include "support/devices.hpp"
#include "verify/potentials.hpp"

namespace wavemd::md {
namespace {

using namespace test;

/// Changes to chains with every listed term and a net charge, before and after they are perturbed.
struct Variant {
    const char* name;
    verify::Change before, after;
};

void useGapsys(System& system) {
    system.settings.alchemy.softCore = {.kind = SoftCoreKind::gapsys, .gapsysLjScale = 1.2};
}
void squareLambda(System& system) { system.settings.alchemy.softCore = {.alpha = 0.7, .power = 2}; }
void correctDispersion(System& system) {
    system.settings.vdw.dispersionCorrection = DispersionCorrection::energyAndPressure;
}
void addSlab(System& system) { addWalls(system, WallKind::nineThree); }

void excludeDistantPairs(System& system) {
    verify::ljMesh(system);
    for (int atom = 0; atom < 30; ++atom) excludePair(system.topology, atom, atom + 33);
}

void keepCharges(System& system) {
    for (PerturbedAtom& atom : system.topology.perturbedAtoms) atom.charge.fill(atom.charge[0] + atom.charge[1]);
}

void keepLj(System& system) {
    for (PerturbedAtom& atom : system.topology.perturbedAtoms) atom.ljType.fill(std::ranges::min(atom.ljType));
    for (auto& [a, b] : system.topology.interactions[InteractionKind::pair].ends) b = a;
}

class Perturbed : public testing::TestWithParam<Variant> {
protected:
    void SetUp() override {
        verify::all({GetParam().before, [](System& system) { addPerturbation(system, 3); }, GetParam().after})(system_);
        setStandIn(system_);
        x_ = inDouble(system_.start.x);
    }

    ForceResult at(const Lambdas& lambdas, const ForceParts& parts = ForceParts::all()) const {
        return ReferenceForces(system_).compute(x_, system_.start.box, 0, parts, lambdas);
    }

    const std::vector<Lambdas>& states() const { return system_.settings.alchemy.states; }

    System system_ = makeChains({.molecules = 8});
    std::vector<Double3> x_;
};

INSTANTIATE_TEST_SUITE_P(
    Potentials, Perturbed,
    testing::Values(Variant{"beutler"}, Variant{"squared", correctDispersion, squareLambda},
                    Variant{"gapsys", {}, useGapsys}, Variant{"reactionField", verify::reactionField},
                    Variant{"gapsysInAField", verify::reactionField, useGapsys},
                    Variant{"forceSwitch", verify::all({verify::forceSwitch(), correctDispersion})},
                    Variant{"potentialSwitch", verify::potentialSwitch()}, Variant{"ljMesh", verify::ljMesh},
                    Variant{"distantExclusions", excludeDistantPairs}, Variant{"ljAlone", {}, keepCharges},
                    Variant{"chargesAlone", {}, keepLj}, Variant{"walls", addSlab}),
    [](const auto& each) { return each.param.name; });

// Central differences with these steps are right to their square, and doubles to 1e-16 over them.
constexpr double smallStep = 1e-6;
constexpr double differenceTolerance = 1e-5;

TEST_P(Perturbed, SlopesAreTheDerivativesOfTheEnergy) {
    const AlchemySample sample = at(states()[1]).alchemy;
    for (const Lambda which : {Lambda::coulomb, Lambda::vdw, Lambda::bonded, Lambda::restraint}) {
        Ends<Lambdas> near{states()[1], states()[1]};
        near[0][which] -= smallStep;
        near[1][which] += smallStep;
        const double expected = (at(near[1]).potential() - at(near[0]).potential()) / (2 * smallStep);
        EXPECT_NEAR(sample.slope(which), expected, differenceTolerance * (1 + std::abs(expected)))
            << static_cast<int>(which);
    }
}

TEST_P(Perturbed, ForcesAreTheGradientOfTheEnergy) {
    const std::vector<Double3> forces = at(states()[1]).forces;
    for (const int atom : {0, 3, 6, 7}) {
        x_[atom].z += smallStep;
        const double above = at(states()[1]).potential();
        x_[atom].z -= 2 * smallStep;
        const double expected = (at(states()[1]).potential() - above) / (2 * smallStep);
        x_[atom].z += smallStep;
        EXPECT_NEAR(forces[atom].z, expected, differenceTolerance * (100 + std::abs(expected))) << atom;
    }
}

/// Restraints, walls and corrections have GROMACS's virials, which are not derivatives.
TEST_P(Perturbed, TheVirialIsTheDerivativeByTheBox) {
    using enum InteractionKind;
    for (const InteractionKind kind : {positionRestraint, flatBottomRestraint})
        system_.topology.interactions[kind] = {};
    constexpr ForceParts parts{.shortRange = true, .reciprocal = true, .bonded = true, .perturbed = true};
    const double virial = at(states()[1], parts).virial.x.x;
    const auto energyStretchedBy = [&](double factor) {
        system_.start.box.x.x *= factor;
        for (Double3& x : x_) x.x *= factor;
        return at(states()[1], parts).potential();
    };
    const double above = energyStretchedBy(1 + smallStep);
    const double below = energyStretchedBy((1 - smallStep) / (1 + smallStep));
    EXPECT_NEAR(virial, (above - below) / (4 * smallStep), differenceTolerance * std::abs(virial));
}

TEST_P(Perturbed, TheEndsAreThePlainTopologiesAndTheForeignEnergiesTheirs) {
    const ForceResult between = at(states()[1]);
    for (const int end : {0, 1}) {
        const ForceResult plain = referenceForces(endState(system_, end));
        const double rounding = 1e-6 * rootMeanSquare(plain.forces);  // of the parameters, which are floats
        EXPECT_TRUE(within(at(states()[2 * end]), plain, {rounding, rounding, rounding})) << end;
        AlchemySample sample = between.alchemy;
        sample.lambdas = states()[1];
        EXPECT_NEAR(between.potential() + sample.differenceTo(2 * end, states()), plain.potential(), rounding) << end;
    }
}

WAVEMD_ON_EVERY_DEVICE(Alchemy);

std::vector<StepReport> runOn(gpu::Device* device, const System& system, int steps) {
    return run(*makeSimulation(device, system, {}), steps, everything);
}

TEST_P(Alchemy, EachOfManyForeignEnergiesIsThatOfARunInItsState) {
    System system = makeChains({.molecules = 8});
    addPerturbation(system, 3);
    AlchemySettings& alchemy = system.settings.alchemy;
    const std::vector<Lambdas> corners = alchemy.states;
    for (int state = 3; state < 70; ++state) alchemy.states.push_back(lambdasAlong(state / 70., corners));
    for (Lambdas& state : alchemy.states) state[Lambda::mass] = 0;
    setStandIn(system);
    const EnergySample here = runOn(&device(), system, 1)[0].energies.value();
    EXPECT_EQ(here.alchemy.differenceTo(1, alchemy.states), 0);
    for (const int state : {5, 24, 47, 69}) {
        alchemy.state = state;
        setStandIn(system);
        EXPECT_NEAR(here.potential + here.alchemy.differenceTo(state, alchemy.states),
                    referenceForces(system).potential(), energyTolerance * std::abs(here.potential))
            << state;
    }
}

TEST_P(Alchemy, MassesCountOnceInTheSlopeAndInTheForeignEnergies) {
    System system = idealGas(20);
    system.settings.motionRemoval.mode = MotionRemoval::none;
    addPerturbation(system, 2);
    double expected = 0;
    for (const PerturbedAtom& each : system.topology.perturbedAtoms)
        expected += (each.mass[1] - each.mass[0]) * norm2(system.start.v[each.atom]) / 2;
    const AlchemySample sample = runOn(&device(), system, 3)[2].energies.value().alchemy;
    EXPECT_NEAR(sample.slope(Lambda::mass), expected, energyTolerance * expected);
    EXPECT_NEAR(sample.differenceTo(2, system.settings.alchemy.states), (1 - sample.lambdas[Lambda::mass]) * expected,
                energyTolerance * expected);
}

TEST_P(Alchemy, AFadedAtomMayLieOnAnother) {
    System system = smallWater();
    addPerturbation(system, system.topology.atomCount());
    system.settings.alchemy.state = 2;
    system.settings.constraints.continuation = true;
    setStandIn(system);
    for (const int k : {2, 1, 0})
        system.start.x[k] = system.start.x[3] + (system.start.x[k] - system.start.x[0]) * -1.F;
    for (const int k : {1, 2}) system.topology.charges[k] = 0;
    const StepReport report = runOn(&device(), system, 1)[0];
    const EnergySample& sample = report.energies.value();
    EXPECT_NEAR(sample.potential, referenceForces(endState(system, 1)).potential(), energyTolerance * sample.kinetic);
    EXPECT_GT(sample.alchemy.differenceTo(0, system.settings.alchemy.states), 1e12);
}

TEST(Perturbation, WhatGromacsCannotPerturbIsRefusedByName) {
    System water = smallWater();
    addPerturbation(water, 3);
    water.topology.perturbedAtoms[0].mass[1] = 20;
    water.settings.electricField.x.amplitude = 1;
    EXPECT_THAT(unsupportedDynamics(water),
                testing::ElementsAre("perturbed masses under SETTLE", "an electric field with perturbed charges"));

    System chains = makeChains({.molecules = 8});
    addPerturbation(chains, 3);
    chains.topology.interactions[InteractionKind::restrictedAngle].ends.at(0)[1][0] += 1;
    EXPECT_THAT(unsupportedDynamics(chains),
                testing::ElementsAre(testing::HasSubstr("perturbed interaction Restr. Angles")));
}

/// The energy that slow growth adds is the integral of dH/dlambda.
TEST(SlowGrowth, TheWorkIsTheChangeOfEnergy) {
    System system = smallWater(WaterModel::flexible);
    system.settings.timeStep = 0.0002;
    addPerturbation(system, 9);
    for (PerturbedAtom& each : system.topology.perturbedAtoms) each.mass[1] = each.mass[0];
    system.settings.alchemy = {
        .kind = FreeEnergy::yes, .lambda = 0.3, .rate = 1e-3, .softCore = system.settings.alchemy.softCore};
    setStandIn(system);
    const std::vector<StepReport> reports = runOnCpu(system, 201, {.energies = true});
    double work = 0;
    for (std::size_t step = 0; step < reports.size(); ++step) {
        const double weight = step == 0 || step + 1 == reports.size() ? 0.5 : 1;
        for (const Lambda which : allLambdas)
            work += weight * 1e-3 * reports[step].energies.value().alchemy.slope(which);
    }
    ASSERT_GT(std::abs(work), 10);
    EXPECT_NEAR(reports.back().energies.value().conserved - reports[0].energies.value().conserved, work,
                0.03 * std::abs(work));
}

}  // namespace
}  // namespace wavemd::md
