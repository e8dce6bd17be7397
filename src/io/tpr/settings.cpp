#include <algorithm>

#include "io/key_value_tree.hpp"
#include "io/tpr/source.hpp"

namespace wavemd::io::tpr {
namespace {

using namespace md;

void readMultipleSteps(Source& source, MultipleSteps& steps) {
    if (!source.has(Version::multipleTimeSteps) || !source.boolean("mts")) return;
    source.in.require(source.integer("mts-levels") == 2, "mts-levels");
    source.in.skipIntegers(2);  // the first level has all other forces
    steps.slowForces = source.natural("mts-level2-forces");
    steps.factor = source.natural("mts-level2-factor");
    source.in.require(steps.factor > 1, "mts-level2-factor");
}

void readIntegrator(Source& source, Settings& settings) {
    using enum Integrator;
    settings.integrator = source.choice<Integrator>("integrator", {{"md", leapFrog},
                                                                   {"steep", steepestDescent},
                                                                   {"cg", conjugateGradients},
                                                                   {"bd"},
                                                                   {"sd2"},
                                                                   {"nm"},
                                                                   {"l-bfgs", quasiNewton},
                                                                   {"tpi"},
                                                                   {"tpic"},
                                                                   {"sd", stochastic},
                                                                   {"md-vv", velocityVerlet},
                                                                   {"md-vv-avek"},
                                                                   {"mimic"}});
    settings.steps = source.integer64("nsteps");
    settings.firstStep = source.integer64("init-step");
    settings.simulationPart = source.natural("simulation-part");
    readMultipleSteps(source, settings.multipleSteps);
    if (source.has(Version::massRepartitioning)) source.real("mass-repartition-factor");  // the masses hold it
    if (source.has(Version::ensembleTemperature)) {
        using enum EnsembleTemperature;
        settings.thermostat.ensemble = source.choice<EnsembleTemperature>(
            "ensemble-temperature-setting",
            {{"not available", notAvailable}, {"constant", constant}, {"variable", variable}});
        settings.thermostat.ensembleTemperature = source.real("ensemble-temperature");
    }
}

void readIntervals(Source& source, Settings& settings) {
    OutputSettings& output = settings.output;
    output.energySampleInterval = source.integer("nstcalcenergy");
    source.choice<bool>("cutoff-scheme", {{"Verlet", true}, {"group"}});
    source.in.skipIntegers(1);
    settings.pairList.interval = source.natural("nstlist");
    source.in.skipIntegers(1);
    source.real("rtpi");

    using enum MotionRemoval;
    MotionRemovalSettings& removal = settings.motionRemoval;
    removal.interval = source.natural("nstcomm");
    removal.mode =
        source.choice<MotionRemoval>("comm-mode", {{"Linear", linear},
                                                   {"Angular", angular},
                                                   {"None", none},
                                                   {"Linear-acceleration-correction", linearAccelerationCorrection}});
    if (removal.interval == 0) removal.mode = none;

    settings.minimisation.restartInterval = source.integer("nstcgsteep");
    settings.minimisation.corrections = source.integer("nbfgscorr");
    output.logInterval = std::max(source.integer("nstlog"), 0);
    output.positionInterval = std::max(source.integer("nstxout"), 0);
    output.velocityInterval = std::max(source.integer("nstvout"), 0);
    output.forceInterval = std::max(source.integer("nstfout"), 0);
    output.energyInterval = std::max(source.integer("nstenergy"), 0);
    output.compressedInterval = std::max(source.integer("nstxout-compressed"), 0);
    settings.startTime = source.float64("tinit");
    settings.timeStep = source.float64("dt");
    output.compressedPrecision = source.real("compressed-x-precision");
}

void readPairList(Source& source, PairListSettings& list) {
    list.driftTolerance = source.real("verlet-buffer-tolerance");
    list.pressureTolerance =
        source.has(Version::pressureTolerance) ? source.real("verlet-buffer-pressure-tolerance") : -1;
    list.radius = source.real("rlist");
    passTwinRange(source, list.radius);
    source.in.skipIntegers(1);
}

Modifier readModifier(Source& source, const std::string& name) {
    using enum Modifier;
    return source.choice<Modifier>(name, {{"Potential-shift-Verlet", potentialShift},
                                          {"Potential-shift", potentialShift},
                                          {"None", none},
                                          {"Potential-switch", potentialSwitch},
                                          {"Exact-cutoff", none},
                                          {"Force-switch", forceSwitch}});
}

void readCutOffs(Source& source, CoulombSettings& coulomb, VdwSettings& vdw) {
    coulomb.kind = source.choice<CoulombKind>("coulombtype", {{"Cut-off", CoulombKind::cutOff},
                                                              {"Reaction-Field", CoulombKind::reactionField},
                                                              {"Generalized-Reaction-Field"},
                                                              {"PME", CoulombKind::pme},
                                                              {"Ewald"},
                                                              {"P3M-AD"},
                                                              {"Poisson"},
                                                              {"Switch"},
                                                              {"Shift"},
                                                              {"User"},
                                                              {"Generalized-Born"},
                                                              {"Reaction-Field-nec"},
                                                              {"Encad-shift"},
                                                              {"PME-User"},
                                                              {"PME-Switch", CoulombKind::pme},
                                                              {"PME-User-Switch"},
                                                              {"Reaction-Field-zero", CoulombKind::reactionField},
                                                              {"FMM"}});
    coulomb.modifier = readModifier(source, "coulomb-modifier");
    if (coulomb.modifier != Modifier::none && coulomb.modifier != Modifier::potentialShift) {
        source.refuse("coulomb-modifier = " + source.input.parameters.back().value);
    }
    source.real("rcoulomb-switch");
    coulomb.cutOff = source.real("rcoulomb");

    vdw.kind = source.choice<VdwKind>(
        "vdw-type",
        {{"Cut-off", VdwKind::cutOff}, {"Switch"}, {"Shift"}, {"User"}, {"Encad-shift"}, {"PME", VdwKind::pme}});
    vdw.modifier = readModifier(source, "vdw-modifier");
    vdw.switchRadius = source.real("rvdw-switch");
    vdw.cutOff = source.real("rvdw");
    using enum DispersionCorrection;
    vdw.dispersionCorrection = source.choice<DispersionCorrection>("DispCorr", {{"No", none},
                                                                                {"EnerPres", energyAndPressure},
                                                                                {"Ener", energy},
                                                                                {"AllEnerPres", allEnergyAndPressure},
                                                                                {"AllEner", allEnergy}});

    coulomb.permittivity = source.real("epsilon-r");
    coulomb.reactionFieldPermittivity = source.real("epsilon-rf");
    source.real("table-extension");
}

void readPme(Source& source, PmeSettings& pme) {
    pme.spacing = source.real("fourierspacing");
    pme.grid = {source.integer("fourier-nx"), source.integer("fourier-ny"), source.integer("fourier-nz")};
    pme.order = source.integer("pme-order");
    pme.tolerance = source.real("ewald-rtol");
    pme.ljTolerance = source.real("ewald-rtol-lj");
    pme.slabCorrection = source.choice<bool>("ewald-geometry", {{"3d", false}, {"3dc", true}});
    pme.surfacePermittivity = source.real("epsilon-surface");
    using enum MeshCombinationRule;
    pme.ljCombinationRule = source.choice<MeshCombinationRule>(
        "lj-pme-comb-rule", {{"Geometric", geometric}, {"Lorentz-Berthelot", lorentzBerthelot}});
}

void readThermostat(Source& source, TemperatureCouplingSettings& thermostat) {
    using enum Thermostat;
    thermostat.kind = source.choice<Thermostat>("tcoupl", {{"No", none},
                                                           {"Berendsen", berendsen},
                                                           {"Nose-Hoover", noseHoover},
                                                           {"yes", berendsen},
                                                           {"Andersen"},
                                                           {"Andersen-massive"},
                                                           {"V-rescale", velocityRescale}});
    thermostat.printChainVariables = source.boolean("print-nose-hoover-chain-variables");
    thermostat.interval = source.integer("nsttcouple");
}

void readRestraintCentres(Source& source, PressureCouplingSettings& barostat) {
    using enum ReferenceScaling;
    barostat.referenceScaling =
        source.choice<ReferenceScaling>("refcoord-scaling", {{"No", none}, {"All", all}, {"COM", centreOfMass}});
    const int centres = source.has(Version::severalRestraintCentres) ? source.in.count(6 * source.in.realSize()) : 1;
    for (int i = 0; i < centres; ++i) barostat.restraintCentres.push_back(source.vector("posres-com"));
    for (int i = 0; i < centres; ++i) barostat.restraintCentresB.push_back(source.in.vector());
    if (barostat.referenceScaling != centreOfMass) barostat.restraintCentres = barostat.restraintCentresB = {};
}

void readBarostat(Source& source, PressureCouplingSettings& barostat) {
    using enum Barostat;
    using enum PressureGeometry;
    barostat.kind = source.choice<Barostat>("pcoupl", {{"No", none},
                                                       {"Berendsen", berendsen},
                                                       {"Parrinello-Rahman", parrinelloRahman},
                                                       {"Isotropic"},
                                                       {"MTTK"},
                                                       {"C-rescale", cellRescale}});
    barostat.geometry = source.choice<PressureGeometry>("pcoupltype", {{"Isotropic", isotropic},
                                                                       {"Semiisotropic", semiIsotropic},
                                                                       {"Anisotropic", anisotropic},
                                                                       {"Surface-Tension", surfaceTension}});
    barostat.interval = source.integer("nstpcouple");
    barostat.couplingTime = source.real("tau-p");
    barostat.pressure = source.tensor("ref-p");
    barostat.compressibility = source.tensor("compressibility");
    readRestraintCentres(source, barostat);
}

void readNmr(Source& source, Settings& settings) {
    NmrSettings& nmr = settings.nmr;
    const InteractionLists& lists = source.input.system.topology.interactions;
    nmr.ensemble = source.choice<bool>("disre", {{"No", false}, {"Simple", false}, {"Ensemble", true}});
    nmr.conservative = source.choice<bool>("disre-weighting", {{"Conservative", true}, {"Equal", false}});
    nmr.mixed = source.boolean("disre-mixed");
    nmr.distanceConstant = source.real("dr-fc");
    nmr.distanceTime = source.real("dr-tau");
    settings.output.distanceInterval = std::max(source.integer("nstdisreout"), 0);
    nmr.orientationConstant = source.real("orire-fc");
    nmr.orientationTime = source.real("orire-tau");
    settings.output.orientationInterval = std::max(source.integer("nstorireout"), 0);
    if (settings.minimises()) nmr.distanceTime = 0;
    if (lists[InteractionKind::distanceRestraint].empty()) nmr.distanceTime = settings.output.distanceInterval = 0;
    if (lists[InteractionKind::orientationRestraint].empty())
        nmr.orientationTime = settings.output.orientationInterval = 0;
}

void readSolvers(Source& source, Settings& settings) {
    settings.minimisation.stepSize = source.real("emstep");
    settings.minimisation.forceTolerance = source.real("emtol");
    source.boolean("Shake-SOR");
    source.integer("niter");
    source.real("fcstep");
    ConstraintSettings& constraints = settings.constraints;
    constraints.algorithm = source.choice<ConstraintAlgorithm>(
        "constraint-algorithm", {{"Lincs", ConstraintAlgorithm::lincs}, {"Shake", ConstraintAlgorithm::shake}});
    constraints.lincsOrder = source.natural("lincs-order");
    source.real("lincs-warnangle");
    constraints.lincsIterations = source.natural("lincs-iter");
    source.real("bd-fric");
    settings.seed = source.integer64("ld-seed");
}

void readFlowAndUserValues(Source& source, DriveSettings& drive) {
    drive.deformation = source.tensor("deform");
    if (drive.deforms() && !source.has(Version::deformationAsFlow))
        source.refuse("deform in a .tpr from before GROMACS 2024, whose velocities lack the flow");
    drive.cosineAcceleration = source.real("cos-acceleration");
    for (int i = 1; i <= 4; ++i) source.integer("userint" + std::to_string(i));
    for (int i = 1; i <= 4; ++i) source.real("userreal" + std::to_string(i));
}

void readGroupValues(Source& source, const std::string& name, double TemperatureGroup::* member) {
    std::vector<TemperatureGroup>& groups = source.input.system.settings.thermostat.groups;
    for (std::size_t i = 0; i < groups.size(); ++i)
        groups[i].*member = source.real(name + "[" + std::to_string(i) + "]");
}

void readAnnealing(Source& source, std::vector<TemperatureGroup>& groups) {
    using enum Annealing;
    for (TemperatureGroup& group : groups) {
        group.annealing =
            source.choice<Annealing>("annealing", {{"No", none}, {"Single", single}, {"Periodic", periodic}});
    }
    const std::vector<int> points = source.in.integers(std::ssize(groups));
    for (std::size_t i = 0; i < groups.size(); ++i) {
        const std::vector<double> times = source.in.reals(points[i]);
        const std::vector<double> temperatures = source.in.reals(points[i]);
        for (int point = 0; point < points[i]; ++point)
            groups[i].annealingPoints.push_back({times[point], temperatures[point]});
    }
}

void readFrozenAxes(XdrReader& in, int groups, std::vector<Vec3<bool>>& axes) {
    for (int i = 0; i < groups; ++i) axes.push_back({in.integer() != 0, in.integer() != 0, in.integer() != 0});
    if (std::ranges::count(axes, Vec3<bool>{}) == groups) axes.clear();
}

void readGroupOptions(Source& source, Settings& settings) {
    constexpr int mostGroups = 256;  // a group's number is one byte
    XdrReader& in = source.in;
    settings.thermostat.groups.resize(in.index(mostGroups + 1, "the number of tc-grps"));
    settings.thermostat.chainLength = source.natural("nh-chain-length");
    const bool hasAcceleration = !source.has(Version::accelerationRemoved) || source.has(Version::accelerationRestored);
    const int accelerationGroups = hasAcceleration ? in.index(mostGroups + 1, "the number of acc-grps") : 0;
    const int freezeGroups = in.index(mostGroups + 1, "the number of freezegrps");
    const std::int64_t energyGroups = in.index(mostGroups + 1, "the number of energygrps");

    readGroupValues(source, "nrdf", &TemperatureGroup::degreesOfFreedom);
    readGroupValues(source, "ref-t", &TemperatureGroup::temperature);
    readGroupValues(source, "tau-t", &TemperatureGroup::couplingTime);
    readFrozenAxes(in, freezeGroups, settings.frozenAxes);
    std::vector<Double3>& accelerations = settings.drive.accelerations;
    for (int i = 0; i < accelerationGroups; ++i) accelerations.push_back(source.vector("acc"));
    if (std::ranges::count(accelerations, Double3{}) == accelerationGroups) accelerations.clear();
    for (const int flags : in.integers(energyGroups * energyGroups)) {
        if (flags != 0) source.refuse(flags % 2 != 0 ? "energygrp-excl" : "energygrp-table");
    }
    readAnnealing(source, settings.thermostat.groups);
}

void readWalls(Source& source, WallSettings& walls) {
    using enum WallKind;
    const int count = source.natural("nwall");
    source.in.require(count <= 2, "nwall");
    const std::optional<WallKind> table = count == 0 ? std::optional(nineThree) : std::nullopt;
    walls.kind = source.choice<WallKind>(
        "wall-type", {{"9-3", nineThree}, {"10-4", tenFour}, {"table", table}, {"12-6", twelveSix}});
    walls.linearRadius = source.real("wall-r-linpot");
    walls.sides = {{source.integer("wall-atomtype[0]")}, {source.integer("wall-atomtype[1]")}};
    walls.sides[0].density = source.real("wall-density[0]");
    walls.sides[1].density = source.real("wall-density[1]");
    walls.sides.resize(count);
    walls.ewaldHeightFactor = source.real("wall-ewald-zfac");
}

void readFieldValue(Source& source, const TreeLeaf& leaf, const std::string& key) {
    const auto axis = static_cast<int>(std::string_view("xyz").find(key.substr(0, key.find('/'))));
    source.in.require(axis >= 0 && leaf.numbers.size() == 1 && std::isfinite(leaf.numbers[0]), "electric-field");
    ElectricField& field = source.input.system.settings.electricField[axis];
    if (key.ends_with("/E0")) field.amplitude = leaf.numbers[0];
    if (key.ends_with("/omega")) field.frequency = leaf.numbers[0];
    if (key.ends_with("/t0")) field.peakTime = leaf.numbers[0];
    if (key.ends_with("/sigma")) field.width = leaf.numbers[0];
}

/// Before GROMACS 2018, each axis has a series of cosines in space and one in time, with an amplitude and a phase for
/// each term. The first terms hold the field's four values.
void readFieldSeries(Source& source, Vec3<ElectricField>& fields) {
    XdrReader& in = source.in;
    for (int axis = 0; axis < 3; ++axis) {
        const int inSpace = in.count(in.realSize());
        const int inTime = in.count(in.realSize());
        const auto firstOf = [&](int terms) { return terms > 0 ? in.reals(terms)[0] : 0; };
        const double amplitude = firstOf(inSpace);
        const double peakTime = firstOf(inSpace);
        fields[axis] = {amplitude, firstOf(inTime), peakTime, firstOf(inTime)};
        const std::string name = std::string("E-") + "xyz"[axis];
        source.record(name, amplitude);
        if (inSpace > 1 || (inSpace == 1 && inTime > 1)) source.refuse(name + " with several terms");
    }
}

/// Of GROMACS's modules, wavemd has the electric field. Each of the others has a switch.
void readModules(Source& source) {
    constexpr std::string_view fieldPath = "/applied-forces/electric-field/";
    for (const TreeLeaf& leaf : readKeyValueTree(source.in)) {
        std::string name = leaf.path.substr(leaf.path.find('/', 1) + 1);
        std::ranges::replace(name, '/', '-');
        if (leaf.path.starts_with(fieldPath)) {
            readFieldValue(source, leaf, leaf.path.substr(fieldPath.size()));
            source.record(name, leaf.text);
        } else if ((name.ends_with("-active") && leaf.text != "false") ||
                   (name == "fmm-backend" && leaf.text != "inactive")) {
            source.refuse(name + " = " + leaf.text);
        }
    }
    if (source.has(Version::internalParameters)) readKeyValueTree(source.in);  // the data of active modules
}

/// Before GROMACS 2023, the file does not say.
void deriveEnsembleTemperature(Settings& settings) {
    TemperatureCouplingSettings& thermostat = settings.thermostat;
    const bool anneals =
        std::ranges::any_of(thermostat.groups, [](const auto& group) { return group.annealing != Annealing::none; });
    const bool coupled = thermostat.kind != Thermostat::none || settings.integrator == Integrator::stochastic;
    if (anneals) {
        thermostat.ensemble = EnsembleTemperature::variable;
    } else if (coupled && !thermostat.groups.empty()) {
        thermostat.ensemble = EnsembleTemperature::constant;
        thermostat.ensembleTemperature = thermostat.groups[0].temperature;
    }
}

}  // namespace

void readSettings(Source& source) {
    Settings& settings = source.input.system.settings;
    settings.periodicAxes = source.choice<int>("pbc", {{"xyz", 3}, {"no"}, {"xy", 2}, {"screw"}});
    source.input.system.topology.periodicMolecules = source.boolean("periodic-molecules");
    readIntegrator(source, settings);
    readIntervals(source, settings);
    readPairList(source, settings.pairList);
    readCutOffs(source, settings.coulomb, settings.vdw);
    passImplicitSolvent(source);
    readPme(source, settings.pme);
    settings.constraints.continuation = source.boolean("continuation");
    readThermostat(source, settings.thermostat);
    readBarostat(source, settings.barostat);
    settings.constraints.shakeTolerance = source.real("shake-tol");
    readAlchemy(source);
    readNmr(source, settings);
    readSolvers(source, settings);
    readFlowAndUserValues(source, settings.drive);
    passAdaptiveResolution(source);
    if (source.boolean("pull")) readPull(source);
    if (source.has(Version::awh) && source.boolean("awh")) readAwh(source);
    if (const auto& pulling = source.input.pull;
        pulling && !source.input.awh &&
        std::ranges::count(pulling->coordinates, pull::Potential::external, &pull::CoordinateSettings::potential) > 0)
        source.refuse("an external-potential without awh = yes");
    passRotation(source);
    passInteractiveMd(source);
    readGroupOptions(source, settings);
    readWalls(source, settings.walls);
    if (!source.has(Version::moduleTree)) readFieldSeries(source, settings.electricField);
    passIonSwapping(source);
    passQuantumMechanics(source);
    if (source.has(Version::moduleTree)) readModules(source);
    if (!source.has(Version::ensembleTemperature)) deriveEnsembleTemperature(settings);
}

}  // namespace wavemd::io::tpr
