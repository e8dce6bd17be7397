// Integrators, constraints, virtual sites, thermostats and barostats, in each variant of their kernels.

#include "verify/assortment.hpp"
#include "verify/couplings.hpp"
#include "verify/short_run.hpp"

namespace wavemd::verify {
namespace {

using md::Barostat, md::Integrator, md::PressureGeometry, md::System, md::Thermostat, md::WaterModel;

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

void dropConstraints(System& system) { system.topology.interactions[md::InteractionKind::constraint].entries.clear(); }

void useShake(System& system) { system.settings.constraints.algorithm = md::ConstraintAlgorithm::shake; }

void misplaceSites(System& system) {
    for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
        if (system.topology.particleKinds[atom] == md::ParticleKind::virtualSite) system.start.x[atom].x += 0.01F;
    }
}

/// Puts a network on a corner of the box, so that its atoms and sites lie on both sides of each face.
void straddleFaces(System& system) {
    const Float3 centre = system.start.x[centreOf(system, Molecule::network)];
    for (Float3& x : system.start.x) x -= centre;
}

/// Freezes the heavy atoms of some molecules: wholly, or along one axis or two.
void freezeSome(System& system) {
    system.settings.frozenAxes = {{}, {true, true, true}, {true, false, false}, {false, true, true}};
    md::AtomGroups& groups = system.topology.freezeGroups;
    groups = {{"free", "xyz", "x", "yz"}, std::vector<std::uint8_t>(system.topology.atomCount())};
    const std::vector<md::MoleculeBlock>& molecules = system.topology.moleculeBlocks;
    for (std::size_t k = 0; k < molecules.size(); ++k) groups.numbers[molecules[k].firstAtom] = k / 6 % 4;
}

/// Three groups that drift and turn, one of them a single atom, an empty one, and atoms that keep their motion.
Change removingMotion(md::MotionRemoval mode) {
    return [=](System& system) {
        system.settings.motionRemoval.mode = mode;
        system.settings.constraints.continuation = true;
        md::AtomGroups& groups = system.topology.motionRemovalGroups;
        groups.names = {"first", "second", "single", "empty"};
        for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
            groups.numbers.push_back(atom == 0 ? 2 : atom % 3 == 2 ? 4 : atom % 3);
            system.start.v[atom] += Float3{0.3F, -0.2F, 0.1F} + cross({0.2F, 0.3F, -0.4F}, system.start.x[atom]);
        }
    };
}

/// Baths that anneal once and periodically, one that is not coupled, one that forgets at once, and some with hardly any
/// degrees of freedom.
Change withManyBaths(Thermostat kind) {
    return [=](System& system) {
        using md::Annealing;
        md::Settings& settings = system.settings;
        settings.timeStep = 0.005;
        settings.startTime = 0.002;
        settings.seed = 0x123456789;
        settings.thermostat.kind = kind;
        settings.thermostat.chainLength = 3;
        settings.thermostat.groups = {
            {33, 0.1, 300, Annealing::single, {{0, 400}, {0.001, 500}, {0.009, 150}, {0.015, 200}}},
            {30, 0.2, 300, Annealing::periodic, {{0, 100}, {0.004, 600}, {0.004, 500}, {0.009, 100}}},
            {30, -1, 200},
            {30, kind == Thermostat::noseHoover ? 0.3 : 0.0005, 900},
            {2.5, 0.15, 500},
            {1, 0.25, 250},
            {0, 0.1, 300}};
        md::AtomGroups& groups = system.topology.temperatureGroups;
        groups.names.resize(settings.thermostat.groups.size(), "bath");
        for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
            groups.numbers.push_back(atom < 3 ? 4 + atom : atom % 4);
        }
    };
}

/// So many draws for so few degrees of freedom that the thermostat rejects some.
void giveEachAtomABath(System& system) {
    const int atoms = system.topology.atomCount();
    system.settings.thermostat.kind = Thermostat::velocityRescale;
    system.settings.thermostat.groups.assign(atoms, {3, 0.02, 300});
    md::AtomGroups& groups = system.topology.temperatureGroups;
    groups.names.resize(atoms, "bath");
    for (int atom = 0; atom < atoms; ++atom) groups.numbers.push_back(atom);
}

/// It changes the box by some tenths of a percent each time.
Change strongBarostat(Barostat kind, PressureGeometry geometry) {
    return [=](System& system) {
        md::PressureCouplingSettings& barostat = system.settings.barostat;
        barostat.kind = kind;
        barostat.geometry = geometry;
        barostat.couplingTime = kind == Barostat::parrinelloRahman ? 0.3 : 0.2;
        const bool isotropic = geometry == PressureGeometry::isotropic;
        barostat.pressure = diagonalMatrix(Double3{200, 200, isotropic ? 200. : 700.});
        barostat.compressibility = diagonalMatrix(Double3{2e-4, 2e-4, isotropic ? 2e-4 : 3e-4});
        if (geometry == PressureGeometry::anisotropic) {
            barostat.pressure.y.y = -300;
            barostat.compressibility = {{2e-4, 3e-4, 4e-4}, {3e-4, 1e-4, 5e-4}, {4e-4, 5e-4, 3e-4}};
        }
        system.settings.thermostat.ensemble =
            isotropic ? md::EnsembleTemperature::constant : md::EnsembleTemperature::variable;
        system.settings.thermostat.ensembleTemperature = 350;
    };
}

void addCouplingChecks(std::vector<Check>& checks) {
    // Each of its three skews is past the limit, so a barostat that shears picks other box vectors.
    constexpr Tensor overSkewed{{1, 0, 0}, {0.52, 1, 0}, {-0.1, 0.52, 1}};
    const auto add = [&](const std::string& name, Integrator integrator, Thermostat thermostat, Barostat barostat,
                         PressureGeometry geometry, const Change& change = {}) {
        const Change coupled =
            all({integratedBy(integrator), withManyBaths(thermostat), strongBarostat(barostat, geometry), change});
        const Tensor& shape = geometry == PressureGeometry::anisotropic ? overSkewed : md::octahedronShape;
        checks.push_back(againstReference("coupled." + name, {"coupling*", "sums.mo*"}, {smoothArgon(coupled, shape)}));
    };
    checks.push_back(againstReference("coupled.small-baths", {"coupling"}, {smoothArgon(giveEachAtomABath)}));
    using enum PressureGeometry;
    constexpr Integrator leapFrog = Integrator::leapFrog;
    constexpr Integrator verlet = Integrator::velocityVerlet;
    add("berendsen.isotropic", verlet, Thermostat::berendsen, Barostat::berendsen, isotropic,
        removingMotion(md::MotionRemoval::angular));
    add("berendsen.semi-isotropic", Integrator::stochastic, Thermostat::none, Barostat::berendsen, semiIsotropic);
    add("berendsen.anisotropic", leapFrog, Thermostat::berendsen, Barostat::berendsen, anisotropic);
    add("berendsen.tension", verlet, Thermostat::velocityRescale, Barostat::berendsen, surfaceTension);
    add("rescaled.isotropic", leapFrog, Thermostat::velocityRescale, Barostat::cellRescale, isotropic,
        removingMotion(md::MotionRemoval::linearAccelerationCorrection));
    add("rescaled.semi-isotropic", leapFrog, Thermostat::velocityRescale, Barostat::cellRescale, semiIsotropic);
    add("rescaled.tension", leapFrog, Thermostat::noseHoover, Barostat::cellRescale, surfaceTension);
    add("extended.isotropic", verlet, Thermostat::noseHoover, Barostat::parrinelloRahman, isotropic);
    add("extended.semi-isotropic", leapFrog, Thermostat::noseHoover, Barostat::parrinelloRahman, semiIsotropic);
    add("extended.anisotropic", leapFrog, Thermostat::noseHoover, Barostat::parrinelloRahman, anisotropic);
    add("extended.tension", leapFrog, Thermostat::velocityRescale, Barostat::parrinelloRahman, surfaceTension);
}

void accelerateSome(System& system) {
    system.settings.drive.accelerations = {{}, {90, -60, 30}};
    for (int atom = 0; atom < system.topology.atomCount(); ++atom)
        system.topology.accelerationGroups.numbers.push_back(atom % 2);
}

void driveCosine(System& system) {
    system.settings.drive.cosineAcceleration = 200;
    system.settings.output.energySampleInterval = 2;
}

/// Atoms start in other images, and the skews cross their limits.
void deformAll(System& system) {
    system.settings.drive.deformation = {{0.3, 0, 0}, {0.5, -0.2, 0}, {0.6, 0.7, 0.4}};
    for (int atom = 0; atom < system.topology.atomCount(); ++atom)
        system.start.x[atom] += (Double3{atom % 2 - 1., atom % 3 - 1., atom % 5 - 2.} * system.start.box).as<float>();
}

Change slowing(unsigned forces) {
    return [=](System& system) { system.settings.multipleSteps = {2, forces}; };
}

void addDriveChecks(std::vector<Check>& checks) {
    const Change scaled = thermostat(Thermostat::berendsen);
    const std::vector<std::string> aims{"update.drive", "sums.flow", "coupling"};
    checks.push_back(againstReference("driven.groups", {"update.drive"}, {smoothArgon(all({scaled, accelerateSome}))}));
    checks.push_back(againstReference("driven.cosine", aims,
                                      {smoothArgon(all({withManyBaths(Thermostat::noseHoover), driveCosine}))}));
    checks.push_back(againstReference("driven.deformed", aims, {smoothArgon(all({scaled, deformAll}))}));
    checks.push_back(
        againstReference("slow.mesh", {"forces.slow"}, {.input = water(slowing(1), WaterModel::fourSite), .steps = 5}));
    checks.push_back(
        againstReference("slow.all", {"forces.slow"}, {.input = chains(slowing(0b11111)), .summation = fixedPoint}));
    checks.push_back(withHugeForces("huge.slow", {"forces.slow"}, smoothArgon(slowing(0b11))));
}

/// Pure repulsion near 0 K has a core as wide as the cut-off, so half of the buffer is all the leeway that atoms have.
void leaveLittleLeeway(System& system) {
    md::Settings& settings = system.settings;
    for (md::LennardJones& lj : system.topology.ljTable) lj.c6 = 0;
    settings.pairList.radius = settings.longestCutOff() + 0.001;
    settings.thermostat.kind = Thermostat::berendsen;
    settings.thermostat.interval = 1000;
    for (md::TemperatureGroup& group : settings.thermostat.groups) {
        group.temperature = 1e-30;
        group.couplingTime = 1e30;
    }
}

/// The lists are made for atoms far colder than these, so each move takes from an atom's leeway.
void expectShortStrides(System& system) {
    leaveLittleLeeway(system);
    system.settings.pairList = {.driftTolerance = 1e-9};
    for (md::TemperatureGroup& group : system.settings.thermostat.groups) group.temperature = 1;
}

void addAssortmentChecks(std::vector<Check>& checks) {
    const auto add = [&](const std::string& name, const char* aim, bool withSites, const Change& change,
                         md::Summation summation = md::Summation::floatAtomics) {
        checks.push_back(againstReference("assorted." + name, {aim, "update.virial", "update.networks", "sites.*"},
                                          {.input = assortment(withSites, change), .summation = summation}));
        const ShortRun large{.input = assortment(withSites, change),
                             .steps = 2,
                             .summation = summation,
                             .shapes = {.stagesNetworks = false}};
        checks.push_back(againstReference("assorted." + name + ".large", {"update.networks.large"}, large));
    };
    const Change stochastic = integratedBy(Integrator::stochastic);
    const Change verlet = integratedBy(Integrator::velocityVerlet);
    const Change rescaled = thermostat(Thermostat::velocityRescale);
    add("leapfrog", "update.leapfrog", false, {});
    add("sites", "update.leapfrog.sites", true, all({useShake, straddleFaces}));
    add("rescaled", "update.general", true, rescaled, fixedPoint);
    add("barostat", "update.virial", true, all({rescaled, quickBarostat(1), freezeSome}));
    add("stochastic", "update.general", true, all({stochastic, freezeSome}));
    add("verlet", "update.general", true, all({verlet, useShake}), fixedPoint);
    add("verlet.frozen", "update.general", false, all({verlet, rescaled, freezeSome}));
    add("steep", "update.keep", true, integratedBy(Integrator::steepestDescent));
    for (const bool withSites : {false, true}) {
        checks.push_back(
            againstReference(withSites ? "outrun.sites" : "outrun.leapfrog", {"step.keep", "update.slots"},
                             {.input = assortment(withSites, leaveLittleLeeway), .steps = 5, .outrunsList = true}));
        checks.push_back(againstReference(withSites ? "strides.sites" : "strides.leapfrog", {"update.leapfrog*"},
                                          {.input = assortment(withSites, expectShortStrides),
                                           .steps = 5,
                                           .searchInterval = 100,
                                           .outrunsList = true}));
    }
    checks.push_back(withHugeForces("huge.sites", {"sites.*"}, assortment(true, dropConstraints)));
}

}  // namespace

std::vector<Check> updateChecks() {
    std::vector<Check> checks;
    const auto add = [&](const char* name, std::vector<std::string> aims, const ShortRun& run) {
        checks.push_back(againstReference(name, std::move(aims), run));
    };
    add("argon.search",
        {"atoms.*", "sort.*", "list.*", "update.slots", "update.velocities", "update.exchange", "update.leapfrog"},
        {.input = argon(), .steps = 40, .summation = fixedPoint, .searchInterval = 20, .returnsToStart = true});
    add("argon.angular", {"sums.moments", "coupling.atoms"}, {argon(removingMotion(md::MotionRemoval::angular))});
    add("chains.constrained", {"update.networks"}, {chains(constrainChains)});
    add("water.rescaled",
        {"coupling*", "sums.motion", "corrections.volume", "update.*l", "pme.*-bricks", "pme.spread", "pme.gather"},
        {.input = water(all({thermostat(Thermostat::velocityRescale), barostat(Barostat::cellRescale)})),
         .steps = 5,
         .summation = fixedPoint});
    add("water.extended", {"coupling*", "step.close"},
        {water(all({thermostat(Thermostat::noseHoover), barostat(Barostat::parrinelloRahman)}))});
    add("water.verlet", {"update.general"}, {water(integratedBy(Integrator::velocityVerlet))});
    add("water.stochastic", {"update.general"}, {water(integratedBy(Integrator::stochastic))});
    add("water.steep", {"update.keep"}, {water(integratedBy(Integrator::steepestDescent), WaterModel::flexible)});
    add("water.sites", {"sites.*", "update.leapfrog.sites"}, {water(misplaceSites, WaterModel::fourSite)});
    checks.push_back(againstOwnConstraints("chains.loose", {"sums.constraints"}, chains(constrainLoosely)));
    addAssortmentChecks(checks);
    addCouplingChecks(checks);
    addDriveChecks(checks);
    return checks;
}

}  // namespace wavemd::verify
