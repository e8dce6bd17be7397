// The small systems that together launch every kernel of a simulation. Their sizes fill no cluster, wave or block.

#include <fmt/core.h>

#include "io/built_in_input.hpp"
#include "md/model/built_in.hpp"
#include "md/model/variants.hpp"
#include "verify/short_run.hpp"

namespace wavemd::verify {
namespace {

using md::System;
using Change = std::function<void(System&)>;

constexpr md::Summation fixedPoint = md::Summation::fixedPoint;

/// The reference misses no pair and converges its constraints, so the device must come close to that.
void converge(md::Settings& settings) {
    settings.pairList.driftTolerance = 1e-6;
    settings.constraints.lincsOrder = 12;
    settings.constraints.lincsIterations = 3;
}

io::RunInput inputOf(System system, const Change& change) {
    converge(system.settings);
    system.settings.motionRemoval.interval = system.settings.thermostat.interval = system.settings.barostat.interval =
        2;
    if (change) change(system);
    return {std::move(system)};
}

std::function<io::RunInput()> water(const Change& change = {}, md::WaterModel model = md::WaterModel::rigid,
                                    const Tensor& shape = md::octahedronShape) {
    return [=] { return inputOf(md::makeWater({.molecules = 101, .box = shape}, model), change); };
}

std::function<io::RunInput()> chains(const Change& change = {}) {
    return [=] { return inputOf(md::makeChains({.molecules = 37, .box = md::dodecahedronShape}), change); };
}

std::function<io::RunInput()> argon(const Change& change = {}) {
    return [=] { return inputOf(md::makeArgon({.molecules = 131, .temperature = 120}), change); };
}

std::function<io::RunInput()> stored(const std::string& name) {
    return [name] {
        io::RunInput input = io::readBuiltInInput(name);
        converge(input.system.settings);
        return input;
    };
}

void useForceSwitch(System& system) {
    system.settings.vdw.modifier = md::Modifier::forceSwitch;
    system.settings.vdw.switchRadius = 0.7 * system.settings.vdw.cutOff;
}

void useReactionField(System& system) { system.settings.coulomb.kind = md::CoulombKind::reactionField; }

void useEveryGeneralForm(System& system) {
    system.settings.vdw.kind = md::VdwKind::pme;
    system.settings.vdw.cutOff -= 0.05;
    system.settings.pme.order = 5;
    md::addEnergyGroups(system, 3);
}

void addSurroundings(System& system) {
    md::addWalls(system, md::WallKind::nineThree);
    system.settings.electricField.x = {.amplitude = 1, .frequency = 100};
}

Change coupledBy(md::Thermostat thermostat, md::Barostat barostat) {
    return [=](System& system) {
        md::Settings& settings = system.settings;
        settings.thermostat.kind = thermostat;
        settings.thermostat.groups[0].couplingTime = 0.2;
        settings.thermostat.ensemble = md::EnsembleTemperature::constant;
        settings.thermostat.ensembleTemperature = settings.thermostat.groups[0].temperature;
        settings.barostat.kind = barostat;
        settings.barostat.pressure = diagonalMatrix(Double3{1, 1, 1});
        settings.barostat.compressibility = settings.barostat.pressure * 4.5e-5;
        settings.vdw.dispersionCorrection = md::DispersionCorrection::energyAndPressure;
    };
}

Change integratedBy(md::Integrator integrator) {
    return [=](System& system) {
        system.settings.integrator = integrator;
        system.settings.thermostat.groups[0].couplingTime = 0.2;
    };
}

/// Makes the bonds along each chain one network of constraints.
void constrainChains(System& system) {
    md::InteractionList& constraints = system.topology.interactions[md::InteractionKind::constraint];
    for (int atom = 0; atom + 1 < system.topology.atomCount(); ++atom) {
        if ((atom + 1) % md::atomsPerChain != 0) constraints.add({atom, atom + 1}, {0.152});
    }
}

void constrainLoosely(System& system) {
    constrainChains(system);
    system.settings.constraints.lincsOrder = system.settings.constraints.lincsIterations = 1;
    system.settings.constraints.continuation = true;
}

void misplaceSites(System& system) {
    for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
        if (system.topology.particleKinds[atom] == md::ParticleKind::virtualSite) system.start.x[atom].x += 0.01F;
    }
}

/// On steps without energies the virial shows only in the box, so the box follows the pressure closely.
Change withQuickBarostat(const Change& change) {
    return [change](System& system) {
        if (change) change(system);
        coupledBy(md::Thermostat::none, md::Barostat::berendsen)(system);
        system.settings.barostat.interval = 1;
        system.settings.barostat.couplingTime = 0.2;
    };
}

void addPairChecks(std::vector<Check>& checks) {
    const std::vector<std::pair<std::string, Change>> forms{
        {"ewald", {}}, {"force-switch", useForceSwitch}, {"reaction-field", useReactionField}};
    for (const auto& [form, change] : forms) {
        const std::string kernel = "pairs." + form;
        checks.push_back(
            againstReference("water." + form, {kernel, kernel + ".totals", "sums.pairs"}, {water(change)}));
        checks.push_back(
            againstReference("water." + form + ".barostat", {kernel + ".virial"}, {water(withQuickBarostat(change))}));
        checks.push_back(againstReference("chains." + form + ".fixed-point",
                                          {kernel + ".fixed-point", kernel + ".totals"},
                                          {.input = chains(change), .steps = 1, .summation = fixedPoint}));
    }
    checks.push_back(againstReference("chains.general", {"pairs.general*", "pme.*.any-order", "pme.solve.general"},
                                      {.input = chains(useEveryGeneralForm), .steps = 1}));
}

/// Between them the grids give every radix to each kernel of the FFT. The last one takes five launches.
void addGridChecks(std::vector<Check>& checks) {
    for (const Int3 grid : {Int3{26, 33, 40}, Int3{33, 26, 9}, Int3{20, 42, 34}, Int3{42, 72, 8}, Int3{72, 120, 6},
                            Int3{120, 16, 7}, Int3{272, 8, 8}, Int3{4, 128, 104}}) {
        const auto setGrid = [grid](System& system) { system.settings.pme.grid = grid; };
        checks.push_back(againstReference(fmt::format("grid.{}x{}x{}", grid.x, grid.y, grid.z), {"fft.*", "pme.solve*"},
                                          {.input = water(setGrid), .steps = 1}));
    }
}

void addDynamicsChecks(std::vector<Check>& checks) {
    using md::Barostat, md::Integrator, md::Thermostat, md::WaterModel;
    const auto add = [&](const char* name, std::vector<std::string> aims, const ShortRun& run) {
        checks.push_back(againstReference(name, std::move(aims), run));
    };
    add("argon.search", {"atoms.*", "sort.*", "list.*", "update.slots", "update.velocities", "update.leapfrog"},
        {.input = argon(), .steps = 40, .summation = fixedPoint, .searchInterval = 20, .returnsToStart = true});
    add("argon.angular", {"sums.moments", "coupling.atoms"},
        {argon([](System& system) { system.settings.motionRemoval.mode = md::MotionRemoval::angular; })});
    add("chains.bonded", {"bonded.*"}, {chains()});
    add("chains.constrained", {"update.networks"}, {chains(constrainChains)});
    add("water.rescaled",
        {"coupling*", "sums.motion", "corrections.volume", "update.*l", "pme.*-bricks", "pme.spread", "pme.gather"},
        {.input = water(coupledBy(Thermostat::velocityRescale, Barostat::cellRescale)),
         .steps = 5,
         .summation = fixedPoint});
    add("water.extended", {"coupling*"}, {water(coupledBy(Thermostat::noseHoover, Barostat::parrinelloRahman))});
    add("water.verlet", {"update.general"}, {water(integratedBy(Integrator::velocityVerlet))});
    add("water.stochastic", {"update.general"}, {water(integratedBy(Integrator::stochastic))});
    add("water.steep", {"update.keep"}, {water(integratedBy(Integrator::steepestDescent), WaterModel::flexible)});
    add("water.sites", {"sites.*", "update.leapfrog.sites"}, {water(misplaceSites, WaterModel::fourSite)});
    add("water.slab", {"external.*", "sums.clear", "corrections.moments", "corrections.dipole"},
        {water(addSurroundings, WaterModel::rigid, diagonalMatrix(Double3{1, 1, 1}))});
    add("peptide.amber", {"list.*", "bonded.common*", "update.leapfrog", "pme.spread", "pme.gather"},
        {.input = stored("peptide"), .steps = 3});
    add("peptide.charmm", {"update.networks*", "bonded.rare*"}, {.input = stored("charmm"), .steps = 1});
    add("pull.constraint", {"pull.constrain", "pull.shift", "pull.locate", "pull.slots"}, {stored("pull-constraint")});
    add("pull.cylinder", {"pull.spread", "pull.locate"}, {.input = stored("pull-cylinder"), .steps = 1});
}

}  // namespace

std::vector<Check> simulationChecks() {
    std::vector<Check> checks;
    addPairChecks(checks);
    addGridChecks(checks);
    addDynamicsChecks(checks);
    checks.push_back(againstOwnConstraints("chains.loose", {"sums.constraints"}, chains(constrainLoosely)));
    for (const char* name : {"pull-umbrella-3d", "pull-umbrella-2d", "pull-constraint", "pull-transformation"}) {
        checks.push_back(againstStoredEnergies(name, {}));
    }
    return checks;
}

}  // namespace wavemd::verify
