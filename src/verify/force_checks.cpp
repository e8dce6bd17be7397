// Bonded terms and external terms, in each variant of their kernels.

#include "md/forces/pme/splines.hpp"
#include "md/model/perturbation.hpp"
#include "md/model/variants.hpp"
#include "verify/couplings.hpp"
#include "verify/short_run.hpp"

namespace wavemd::verify {
namespace {

using md::System;

/// The far exclusions of a system then have a part on each mesh.
void useLjMesh(System& system) {
    system.settings.vdw.kind = md::VdwKind::pme;
    system.settings.vdw.cutOff -= 0.05;
    system.settings.pme.order = 7;
    md::addEnergyGroups(system, 3);
}

/// Terms and exclusions between atoms that are far apart, so that their nearest images take a search in the skewed box.
void addDistantTerms(System& system) {
    using enum md::InteractionKind;
    md::Topology& topology = system.topology;
    for (int first = 0; first < 24; ++first) {
        const auto atom = [&](int k) { return (first + k * (37 + 2 * first)) % topology.atomCount(); };
        topology.interactions[properDihedral].add({atom(0), atom(1), atom(2), atom(3)}, {20, 30, 1. + first % 7});
        topology.interactions[cmap].add({atom(0), atom(1), atom(2), atom(3), atom(4)}, {0});
        topology.interactions[restraintBond].add({atom(0), atom(1)}, {0.8, 0.9, 1.1, 300});
        topology.interactions[positionRestraint].add({atom(1)}, {0.1, 0.2, 0.3, 30, 40, 50});
        md::excludePair(topology, atom(0), atom(1));
    }
    md::setReferenceScaling(system, md::ReferenceScaling::centreOfMass);
}

/// The mesh's share of a far exclusion then comes from its series for short distances.
void loosenEwald(System& system) { system.settings.pme.tolerance = 0.6; }

/// Its atoms are in line, so it has no angle and no force.
void addStraightDihedral(System& system) {
    for (const double multiplicity : {1, 7}) {
        system.topology.interactions[md::InteractionKind::properDihedral].add({0, 1, 1, 2}, {0, 5, multiplicity});
    }
}

/// Two zigzags that mirror each other, so flat that a float's dihedral is at the very edge of the CMAP grid.
void addFlatCmaps(System& system) {
    system.topology.ljTable[0] = {};
    system.topology.cmaps = md::makeChains({.molecules = 1}).topology.cmaps;
    for (const int first : {0, 5}) {
        for (int k = 0; k < 5; ++k) {
            const auto across = static_cast<float>(first == 0 ? k % 2 : -(k % 2));
            system.start.x[first + k] = {0.2F + 0.12F * static_cast<float>(k), 0.5F + 0.08F * across,
                                         k == 0 ? 1e-9F : 0};
        }
        system.topology.interactions[md::InteractionKind::cmap].add({first, first + 1, first + 2, first + 3, first + 4},
                                                                    {0});
    }
}

void addBondedChecks(std::vector<Check>& checks) {
    checks.push_back(againstReference("argon.flat-cmap", {"bonded.common*"},
                                      {.input = smoothArgon(addFlatCmaps, cubeShape), .steps = 1}));
    checks.push_back(againstReference("chains.general",
                                      {"pairs.general.totals", "pme.*.any-order", "pme.solve.general"},
                                      {.input = chains(useLjMesh), .steps = 1}));
    checks.push_back(againstReference("chains.bonded", {"bonded.*"}, {chains()}));
    checks.push_back(againstReference("chains.distant", {"bonded.*"},
                                      {.input = chains(all({addDistantTerms, addStraightDihedral, useLjMesh})),
                                       .steps = 1,
                                       .summation = fixedPoint}));
    checks.push_back(againstReference("chains.loose-ewald", {"bonded.*"},
                                      {.input = chains(all({addDistantTerms, loosenEwald})), .steps = 1}));
    checks.push_back(againstReference("peptide.amber",
                                      {"list.*", "bonded.common*", "update.leapfrog", "pme.spread", "pme.gather"},
                                      {.input = stored("peptide"), .steps = 3}));
    checks.push_back(againstReference("peptide.charmm", {"update.networks*", "bonded.rare*"},
                                      {.input = stored("charmm"), .steps = 1}));
}

void addPolymerChecks(std::vector<Check>& checks) {
    const auto perturbed = [](System& system) {
        md::addPerturbation(system, 50);
        md::setStandIn(system);
    };
    const Change spread = [](System& system) {
        for (int first = 0; first < 24; ++first) {
            const int step = 37 + 2 * first;
            system.topology.interactions[md::InteractionKind::tabulatedDihedral].add(
                {first, first + step, first + 2 * step, first + 3 * step}, {9, 1});
        }
    };
    checks.push_back(againstReference("chains.polymer", {"bonded.polymer*"},
                                      {.input = chains(all({md::addPolymerTerms, spread})), .steps = 1}));
    checks.push_back(againstReference(
        "chains.polymer.perturbed", {"bonded.polymer*"},
        {.input = chains(all({md::addPolymerTerms, perturbed})), .steps = 1, .summation = fixedPoint}));
}

/// With pairs far apart, as in addDistantTerms().
Change withNmr(double averagingTime, bool conservative) {
    return [=](System& system) {
        md::addNmrRestraints(system);
        md::InteractionLists& lists = system.topology.interactions;
        for (int first = 0; first < 24; ++first) {
            const std::vector atoms{first, 37 + 7 * first};
            lists[md::InteractionKind::distanceRestraint].add(atoms, {99. + first, 1, 0.1, 0.3, 0.5, 1});
            lists[md::InteractionKind::orientationRestraint].add(atoms, {0, 99. + first, 0, 1, 0.3, 1});
        }
        md::NmrSettings& nmr = system.settings.nmr;
        nmr.distanceTime = nmr.orientationTime = averagingTime;
        nmr.mixed = averagingTime != 0;
        nmr.conservative = conservative;
    };
}

void addNmrChecks(std::vector<Check>& checks) {
    checks.push_back(againstReference("chains.nmr", {"nmr.*"}, {.input = chains(withNmr(0, false)), .steps = 1}));
    checks.push_back(againstReference("chains.nmr.averaged", {"nmr.*"},
                                      {.input = chains(withNmr(0.001, true)), .steps = 3, .summation = fixedPoint}));
}

void addSurroundings(System& system) {
    md::addWalls(system, md::WallKind::nineThree);
    system.settings.electricField.x = {.amplitude = 1, .frequency = 100};
}

/// A steady field, a wave and a pulse, which change axes from one kind of wall to the next.
Change between(md::WallKind kind, double linearRadius) {
    return [=](System& system) {
        md::addWalls(system, kind);
        system.settings.walls.linearRadius = linearRadius;
        const int turn = static_cast<int>(kind);
        Vec3<md::ElectricField>& field = system.settings.electricField;
        field[turn] = {.amplitude = 2};
        field[(turn + 1) % 3] = {.amplitude = -3, .frequency = 4000};
        field[(turn + 2) % 3] = {.amplitude = 4, .frequency = 150, .peakTime = 0.005, .width = 0.004};
    };
}

void addSurface(System& system) {
    system.settings.pme.surfacePermittivity = 2;
    system.settings.pme.order = md::highestPmeOrder;
    system.settings.pme.grid = {14, 12, 16};
}

void addExternalChecks(std::vector<Check>& checks) {
    using md::WallKind;
    const std::vector<std::string> aims{"external.*", "sums.clear", "corrections.*"};
    checks.push_back(againstReference("water.slab", aims, {water(addSurroundings, md::WaterModel::rigid, cubeShape)}));
    checks.push_back(
        againstReference("walls.9-3", aims, {.input = salt(45, between(WallKind::nineThree, -1)), .steps = 2}));
    checks.push_back(
        againstReference("walls.10-4", aims,
                         {.input = salt(45, between(WallKind::tenFour, 0.32)), .steps = 2, .summation = fixedPoint}));
    checks.push_back(
        againstReference("walls.12-6", aims, {.input = salt(45, between(WallKind::twelveSix, 0.31)), .steps = 2}));
    checks.push_back(againstReference("water.surface", {"corrections.*", "pme.*.any-order"},
                                      {.input = water(addSurface), .steps = 1}));
}

void addHugeChecks(std::vector<Check>& checks) {
    checks.push_back(withHugeForces("huge.chains", {"bonded.*", "pairs.general*", "nmr.*"},
                                    chains(all({useLjMesh, md::addPolymerTerms, withNmr(0, true)}))));
    checks.push_back(withHugeForces("huge.walls", {"external.*"}, salt(45, between(md::WallKind::nineThree, -1))));
}

}  // namespace

std::vector<Check> forceChecks() {
    std::vector<Check> checks;
    for (const auto add : {addBondedChecks, addPolymerChecks, addNmrChecks, addExternalChecks, addHugeChecks})
        add(checks);
    return checks;
}

}  // namespace wavemd::verify
