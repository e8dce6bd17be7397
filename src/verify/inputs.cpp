#include "verify/inputs.hpp"

#include <algorithm>
#include <cmath>

#include "io/built_in_input.hpp"
#include "verify/assortment.hpp"

namespace wavemd::verify {
namespace {

using md::System;

/// The reference misses no pair and converges its constraints, so the device must come close to that.
void converge(md::Settings& settings) {
    settings.pairList.driftTolerance = 1e-6;
    settings.constraints.lincsOrder = 12;
    settings.constraints.lincsIterations = 3;
    settings.constraints.shakeTolerance = 1e-6;
}

io::RunInput inputOf(System system, const Change& change) {
    converge(system.settings);
    system.settings.motionRemoval.interval = system.settings.thermostat.interval = system.settings.barostat.interval =
        2;
    if (change) change(system);
    return {std::move(system)};
}

/// A force switch, and a buffer that is wide enough for a box that shrinks fast.
void smoothen(System& system) {
    md::Settings& settings = system.settings;
    settings.vdw.modifier = md::Modifier::forceSwitch;
    settings.vdw.switchRadius = 0.7 * settings.vdw.cutOff;
    settings.pairList = {.radius = settings.vdw.cutOff + 0.1, .driftTolerance = -1};
}

void chargeAsSalt(System& system) {
    md::Topology& topology = system.topology;
    topology.ljTypeCount = 2;
    topology.ljTable.resize(4);
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        topology.charges[atom] = atom % 2 == 0 ? 1 : -1;
        const bool hasLj = system.start.x[atom].x < system.start.box.x.x / 2 || atom % 3 == 0;
        topology.ljTypes[atom] = hasLj ? 0 : 1;
    }
    system.settings.coulomb.kind = md::CoulombKind::pme;
    system.settings.pme.grid = {12, 10, 14};
}

/// The parameters of a kind that are proportional to its energy.
std::vector<int> energyParameters(md::InteractionKind kind) {
    using enum md::InteractionKind;
    switch (kind) {
        case bondAngle:
        case restraintBond: return {3};
        case quarticAngle: return {1, 2, 3, 4, 5};
        case distanceRestraint:
        case orientationRestraint: return {};
        case pair: return {0, 1};
        case pairWithCharges:
        case nonbondedPair: return {0, 3, 4};
        case ureyBradley: return {1, 3};
        case ryckaertBellemans:
        case fourierDihedral: return {0, 1, 2, 3, 4, 5};
        case tabulatedBond:
        case tabulatedSpring:
        case linearAngle:
        case tabulatedAngle:
        case tabulatedDihedral:
        case bendingTorsion: return {0};
        case cmap: return {};
        case positionRestraint: return {3, 4, 5};
        case flatBottomRestraint: return {4};
        case bondBond:
        case dihedralRestraint: return {2};
        default: return kind < constraint ? std::vector{1} : std::vector<int>{};
    }
}

}  // namespace

Change all(std::vector<Change> changes) {
    return [changes = std::move(changes)](System& system) {
        for (const Change& change : changes) {
            if (change) change(system);
        }
    };
}

Input water(const Change& change, md::WaterModel model, const Tensor& shape) {
    return [=] { return inputOf(md::makeWater({.molecules = 101, .box = shape}, model), change); };
}

Input chains(const Change& change) {
    return [=] { return inputOf(md::makeChains({.molecules = 37, .box = md::dodecahedronShape}), change); };
}

Input argon(const Change& change) {
    return [=] { return inputOf(md::makeArgon({.molecules = 131, .temperature = 120}), change); };
}

Input stored(const std::string& name) {
    return [name] {
        io::RunInput input = io::readBuiltInInput(name);
        converge(input.system.settings);
        return input;
    };
}

Input smoothArgon(const Change& change, const Tensor& shape, int atoms) {
    return [=] {
        return inputOf(md::makeArgon({.molecules = atoms, .box = shape, .cutOff = 0.55}), all({smoothen, change}));
    };
}

Input salt(int atoms, const Change& change) {
    return [=] { return inputOf(md::makeArgon({.molecules = atoms, .cutOff = 2}), all({chargeAsSalt, change})); };
}

Input assortment(bool withSites, const Change& change) {
    return [=] { return inputOf(makeAssortment(withSites), all({smoothen, change})); };
}

void magnify(io::RunInput& input, double factor) {
    md::Topology& topology = input.system.topology;
    md::Settings& settings = input.system.settings;
    for (float& mass : topology.masses) mass *= static_cast<float>(factor);
    for (float& charge : topology.charges) charge *= static_cast<float>(std::sqrt(factor));
    for (md::PerturbedAtom& atom : topology.perturbedAtoms) {
        for (float& mass : atom.mass) mass *= static_cast<float>(factor);
        for (float& charge : atom.charge) charge *= static_cast<float>(std::sqrt(factor));
    }
    for (md::LennardJones& lj : topology.ljTable) lj = {lj.c6 * factor, lj.c12 * factor};
    for (md::CmapGrid& grid : topology.cmaps) {
        for (double& value : grid.values) value *= factor;
    }
    for (int number = 0; number < md::interactionKindCount; ++number) {
        const md::InteractionKind kind{number};
        md::InteractionList& list = topology.interactions[kind];
        for (const int k : energyParameters(kind)) {
            for (md::InteractionParameters& parameters : list.parameters) parameters[k] *= factor;
            for (auto& [a, b] : list.ends) {
                a[k] *= factor;
                b[k] *= factor;
            }
        }
    }
    settings.nmr.distanceConstant *= factor;
    settings.nmr.orientationConstant *= factor;
    for (int axis = 0; axis < 3; ++axis) settings.electricField[axis].amplitude *= std::sqrt(factor);
    settings.pairList = {.radius = settings.longestCutOff() + 0.05, .driftTolerance = -1};
    // The system then has no natural force, so its fixed-point sums keep the steps that they have in water.
    settings.thermostat.groups[0].temperature = HUGE_VAL;
    if (!input.pull) return;
    for (pull::CoordinateSettings& coordinate : input.pull->coordinates) coordinate.forceConstant *= factor;
}

}  // namespace wavemd::verify
