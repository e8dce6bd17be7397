#include <gtest/gtest.h>

#include "md/forces/bonded/kinds.hpp"
#include "md/model/built_in.hpp"
#include "support/comparisons.hpp"
#include "support/device_forces.hpp"
#include "support/variants.hpp"

namespace wavemd::md {
namespace {

// A central difference with a step h of 1e-6 errs by h^2 V''' / 6 < 1e-5 for V''' up to 6e7 (the Morse bond has 1e7),
// and by the rounding of the energy over h: 1e4 * 1e-15 / 1e-6 = 1e-5.
constexpr double step = 1e-6;
constexpr double differenceError = 1e-4;

/// For the atoms of the first molecules.
void expectForcesAreMinusTheGradient(const System& system, const ForceParts& parts, int atoms = atomsPerChain) {
    const ReferenceForces reference(system);
    std::vector<Double3> x = inDouble(system.start.x);
    std::vector<Double3> forces = reference.compute(x, system.start.box, 0, parts).forces;
    forces.resize(atoms);
    std::vector<Double3> differences(atoms);
    for (int k = 0; k < 3 * atoms; ++k) {
        for (const double sign : {1, -1}) {
            x[k / 3][k % 3] = system.start.x[k / 3][k % 3] + sign * step;
            differences[k / 3][k % 3] -=
                sign * reference.compute(x, system.start.box, 0, parts).potential() / (2 * step);
        }
        x[k / 3][k % 3] = system.start.x[k / 3][k % 3];
    }
    EXPECT_GT(test::rootMeanSquare(forces), 100 * differenceError);
    EXPECT_TRUE(test::within(forces, differences, differenceError));
}

/// Element (a, b) of the virial is half the derivative by the strain x_b += e x_a. The box stays triangular for a >= b.
void expectVirialIsTheStrainDerivative(const System& system, const ForceParts& parts, bool diagonalOnly = false) {
    const ReferenceForces reference(system);
    const Tensor virial = test::referenceForces(system, parts).virial;
    for (int a = 0; a < 3; ++a) {
        for (int b = diagonalOnly ? a : 0; b <= a; ++b) {
            double difference = 0;
            for (const double sign : {1, -1}) {
                Tensor strain = diagonalMatrix(Double3{1, 1, 1});
                strain[a][b] += sign * step;
                std::vector<Double3> x = inDouble(system.start.x);
                for (Double3& r : x) r = r * strain;
                difference += sign * reference.compute(x, system.start.box * strain, 0, parts).potential() / (4 * step);
            }
            EXPECT_NEAR(virial[a][b], difference, differenceError) << "element " << a << ", " << b;
        }
    }
}

void expectBothDerivatives(const System& system, const ForceParts& parts) {
    expectForcesAreMinusTheGradient(system, parts);
    expectVirialIsTheStrainDerivative(system, parts);
}

System skewedChains(int molecules = 4) {
    return makeChains({.molecules = molecules, .seed = 3, .box = randomBoxShape(5)});
}

System withOnly(System system, InteractionKind kept) {
    InteractionLists lists;
    lists[kept] = system.topology.interactions[kept];
    system.topology.interactions = lists;
    return system;
}

TEST(Derivatives, HoldForEachListedKind) {
    System chains = makeChains({.molecules = 8, .seed = 3, .box = randomBoxShape(5) * 3, .keepBoxSize = true});
    addPolymerTerms(chains);
    test::wrapAtoms(chains);
    std::vector kinds{InteractionKind::cmap, InteractionKind::pair, InteractionKind::pairWithCharges};
    for (const PlainKind& plain : plainKinds()) kinds.push_back(plain.kind);
    for (const InteractionRow& row : interactionTable) {
        if (isPolymerKind(row)) kinds.push_back(row.kind);
    }
    for (const InteractionKind kind : kinds) {
        SCOPED_TRACE(static_cast<int>(kind));
        expectForcesAreMinusTheGradient(withOnly(chains, kind), {.bonded = true}, 3 * atomsPerChain);
        expectVirialIsTheStrainDerivative(withOnly(chains, kind), {.bonded = true});
    }
}

TEST(Derivatives, HoldByLambdaForPolymerTerms) {
    System chains = skewedChains();
    addPolymerTerms(chains);
    for (const InteractionKind kind : {InteractionKind::linearAngle, InteractionKind::tabulatedBond,
                                       InteractionKind::tabulatedAngle, InteractionKind::tabulatedDihedral}) {
        System system = withOnly(chains, kind);
        addPerturbation(system, 1000);
        const auto at = [&](double bonded) {
            Lambdas lambdas;
            lambdas[Lambda::bonded] = bonded;
            return ReferenceForces(system).compute(inDouble(system.start.x), system.start.box, 0, {.perturbed = true},
                                                   lambdas);
        };
        const double slope = at(0.3).alchemy.curvedSlopes[Lambda::bonded];
        EXPECT_GT(std::abs(slope), 100 * differenceError);
        EXPECT_NEAR(slope, (at(0.3 + step).potential() - at(0.3 - step).potential()) / (2 * step), differenceError);
    }
}

TEST(Derivatives, HoldForPositionRestraintsWithEachScaling) {
    for (const auto scaling : {ReferenceScaling::none, ReferenceScaling::all, ReferenceScaling::centreOfMass}) {
        for (const auto kind : {InteractionKind::positionRestraint, InteractionKind::flatBottomRestraint}) {
            System system = withOnly(makeChains({.molecules = 8}), kind);
            test::setReferenceScaling(system, scaling);
            expectForcesAreMinusTheGradient(system, {.bonded = true}, system.topology.atomCount());
            expectVirialIsTheStrainDerivative(system, {.bonded = true}, true);
        }
    }
}

TEST(Derivatives, HoldForEachPairForm) {
    System system = skewedChains(8);
    system.settings.vdw.cutOff *= 0.9;
    system.settings.vdw.switchRadius = 0.6 * system.settings.vdw.cutOff;
    system.settings.coulomb.reactionFieldPermittivity = 60;
    for (const auto& [coulomb, modifier] : {std::pair{CoulombKind::pme, Modifier::forceSwitch},
                                            std::pair{CoulombKind::reactionField, Modifier::potentialSwitch},
                                            std::pair{CoulombKind::cutOff, Modifier::potentialShift}}) {
        system.settings.coulomb.kind = coulomb;
        system.settings.vdw.modifier = modifier;
        expectBothDerivatives(system, {.shortRange = true});
    }
}

TEST(Derivatives, HoldForTheMeshesWithANetCharge) {
    System system = skewedChains();
    system.topology.charges[0] += 1;
    system.settings.vdw.kind = VdwKind::pme;
    // Odd sizes have no highest frequency, whose sign a skewed box leaves open.
    system.settings.pme.grid = {9, 11, 9};
    for (const auto& [order, rule] :
         {std::pair{4, MeshCombinationRule::geometric}, std::pair{5, MeshCombinationRule::lorentzBerthelot}}) {
        system.settings.pme.order = order;
        system.settings.pme.ljCombinationRule = rule;
        expectBothDerivatives(system, {.shortRange = true, .reciprocal = true});
    }
}

TEST(Derivatives, HoldForExcludedPairsBeyondTheCutOff) {
    System system = withOnly(skewedChains(), InteractionKind::connection);
    system.settings.vdw.kind = VdwKind::pme;
    setCutOff(system, 0.2);
    expectBothDerivatives(system, {.bonded = true});
}

TEST(Derivatives, HoldForEachWall) {
    for (const WallKind kind : {WallKind::nineThree, WallKind::tenFour, WallKind::twelveSix}) {
        System system = makeArgon({.molecules = 8});
        test::addWalls(system, kind);
        expectBothDerivatives(system, {.external = true});
        system.settings.walls.linearRadius = 0.35;
        expectForcesAreMinusTheGradient(system, {.external = true});
    }
}

TEST(Derivatives, HoldForTheDipoleTerms) {
    System sphere = skewedChains();
    test::wrapAtoms(sphere);
    sphere.settings.pme.surfacePermittivity = 3;
    expectForcesAreMinusTheGradient(sphere, {.corrections = true});

    System slab = makeChains({.molecules = 4});
    slab.topology.charges[0] += 1;
    test::addWalls(slab, WallKind::nineThree);
    expectForcesAreMinusTheGradient(slab, {.corrections = true});
}

}  // namespace
}  // namespace wavemd::md
