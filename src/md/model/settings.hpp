#pragma once

#include <cstdint>
#include <vector>

#include "base/vector.hpp"
#include "md/model/alchemy_settings.hpp"

// The run settings of an .mdp file, as plain data. Defaults are GROMACS's, and comments give the .mdp names.
// Intervals count steps, and an interval of 0 means never.
namespace wavemd::md {

/// md, md-vv and sd; then the minimisers steep, cg and l-bfgs.
enum class Integrator { leapFrog, velocityVerlet, stochastic, steepestDescent, conjugateGradients, quasiNewton };

struct OutputSettings {
    int logInterval = 1000;             // nstlog
    int energyInterval = 1000;          // nstenergy
    int energySampleInterval = 100;     // nstcalcenergy
    int positionInterval = 0;           // nstxout
    int velocityInterval = 0;           // nstvout
    int forceInterval = 0;              // nstfout
    int compressedInterval = 0;         // nstxout-compressed
    double compressedPrecision = 1000;  // compressed-x-precision, 1/nm
    int dhdlInterval = 0;               // nstdhdl; 0 without lambdas
    int distanceInterval = 0;           // nstdisreout; 0 without such restraints
    int orientationInterval = 0;        // nstorireout; likewise
};

enum class MotionRemoval { none, linear, angular, linearAccelerationCorrection };

struct MotionRemovalSettings {
    MotionRemoval mode = MotionRemoval::linear;  // comm-mode; `none` whenever nstcomm is 0
    int interval = 100;                          // nstcomm
};

struct PairListSettings {
    int interval = 10;               // nstlist
    double radius = 1;               // rlist
    double driftTolerance = 0.005;   // verlet-buffer-tolerance, kJ/mol/ps per atom; not above 0: `radius` is the user's
    double pressureTolerance = 0.5;  // verlet-buffer-pressure-tolerance, bar; not above 0: no limit
};

enum class Modifier { none, potentialShift, potentialSwitch, forceSwitch };

/// Plain cut-off is a reaction field with the permittivity of the medium. Reaction-field-zero reads as `reactionField`.
enum class CoulombKind { cutOff, reactionField, pme };

struct CoulombSettings {
    CoulombKind kind = CoulombKind::cutOff;        // coulombtype
    Modifier modifier = Modifier::potentialShift;  // coulomb-modifier: `none` or `potentialShift`
    double cutOff = 1;                             // rcoulomb
    double permittivity = 1;                       // epsilon-r; 0 is infinite
    double reactionFieldPermittivity = 0;          // epsilon-rf; 0 is infinite
};

enum class VdwKind { cutOff, pme };
enum class DispersionCorrection { none, energy, energyAndPressure, allEnergy, allEnergyAndPressure };

struct VdwSettings {
    VdwKind kind = VdwKind::cutOff;                                          // vdwtype
    Modifier modifier = Modifier::potentialShift;                            // vdw-modifier
    double switchRadius = 0;                                                 // rvdw-switch
    double cutOff = 1;                                                       // rvdw
    DispersionCorrection dispersionCorrection = DispersionCorrection::none;  // DispCorr
};

enum class MeshCombinationRule { geometric, lorentzBerthelot };

struct PmeSettings {
    Int3 grid;                                                               // fourier-nx, -ny, -nz
    double spacing = 0.12;                                                   // fourierspacing
    int order = 4;                                                           // pme-order
    double tolerance = 1e-5;                                                 // ewald-rtol
    double ljTolerance = 1e-3;                                               // ewald-rtol-lj
    MeshCombinationRule ljCombinationRule = MeshCombinationRule::geometric;  // lj-pme-comb-rule
    bool slabCorrection = false;                                             // ewald-geometry = 3dc
    double surfacePermittivity = 0;                                          // epsilon-surface; 0 is off
};

enum class Thermostat { none, berendsen, noseHoover, velocityRescale };
enum class Annealing { none, single, periodic };

struct AnnealingPoint {
    double time = 0;
    double temperature = 0;
};

struct TemperatureGroup {
    double degreesOfFreedom = 0;  // nrdf, net of constraints, frozen axes and motion removal
    double couplingTime = 0;      // tau-t; below 0: not coupled
    double temperature = 0;       // ref-t
    Annealing annealing = Annealing::none;
    std::vector<AnnealingPoint> annealingPoints;
};

enum class EnsembleTemperature { notAvailable, constant, variable };

struct TemperatureCouplingSettings {
    Thermostat kind = Thermostat::none;    // tcoupl
    int interval = 10;                     // nsttcouple
    int chainLength = 1;                   // nh-chain-length
    bool printChainVariables = false;      // print-nose-hoover-chain-variables
    std::vector<TemperatureGroup> groups;  // tc-grps; a .tpr has at least one, even with no thermostat
    EnsembleTemperature ensemble = EnsembleTemperature::notAvailable;  // ensemble-temperature-setting
    double ensembleTemperature = 0;  // ensemble-temperature, if constant; if variable, it is that of group 0
};

enum class Barostat { none, berendsen, parrinelloRahman, cellRescale };
enum class PressureGeometry { isotropic, semiIsotropic, anisotropic, surfaceTension };
enum class ReferenceScaling { none, all, centreOfMass };

struct PressureCouplingSettings {
    Barostat kind = Barostat::none;                              // pcoupl
    PressureGeometry geometry = PressureGeometry::isotropic;     // pcoupltype
    int interval = 10;                                           // nstpcouple
    double couplingTime = 5;                                     // tau-p
    Tensor pressure;                                             // ref-p; under surface tension, xx and yy hold it
    Tensor compressibility;                                      // compressibility, 1/bar
    ReferenceScaling referenceScaling = ReferenceScaling::none;  // refcoord-scaling
    /// Under `centreOfMass`, the centres of the restrained atoms in fractions of the box vectors. One centre serves all
    /// atoms. With several, an atom's motion-removal group picks its centre.
    std::vector<Double3> restraintCentres;
    std::vector<Double3> restraintCentresB;  // those of state B; empty: the same
};

enum class ConstraintAlgorithm { lincs, shake };

struct ConstraintSettings {
    ConstraintAlgorithm algorithm = ConstraintAlgorithm::lincs;  // constraint-algorithm
    bool continuation = false;                                   // continuation: the start is not constrained
    int lincsOrder = 4;                                          // lincs-order
    int lincsIterations = 1;                                     // lincs-iter
    double shakeTolerance = 1e-4;                                // shake-tol
};

enum class WallKind { nineThree, tenFour, twelveSix };

struct Wall {
    int ljType = 0;      // wall-atomtype
    double density = 0;  // wall-density
};

struct WallSettings {
    std::vector<Wall> sides;              // nwall of them: at z = 0, then at the top of the box
    WallKind kind = WallKind::nineThree;  // wall-type
    double linearRadius = -1;             // wall-r-linpot; not above 0: off
    double ewaldHeightFactor = 3;         // wall-ewald-zfac
};

/// E(t) = amplitude exp(-(t - peakTime)^2 / (2 width^2)) cos(frequency (t - peakTime)) along one axis.
/// With a width of 0, E(t) = amplitude cos(frequency t).
struct ElectricField {
    double amplitude = 0;  // V/nm
    double frequency = 0;  // rad/ps
    double peakTime = 0;
    double width = 0;
};

struct MinimisationSettings {
    double forceTolerance = 10;  // emtol
    double stepSize = 0.01;      // emstep
    int restartInterval = 1000;  // nstcgsteep
    int corrections = 10;        // nbfgscorr
};

/// mts-level2-forces, in the order of their bits.
enum class SlowForce { longRange, nonbonded, pair, dihedral, angle, pull, awh };

/// The slow forces act at the multiples of `factor`, that many times as strongly.
struct MultipleSteps {
    int factor = 1;  // mts-level2-factor; 1 without mts
    unsigned slowForces = 0;

    bool slows(SlowForce force) const { return (slowForces >> static_cast<unsigned>(force) & 1U) != 0; }
};

/// What keeps a system out of equilibrium. grompp allows one of the three.
struct DriveSettings {
    std::vector<Double3> accelerations;  // accelerate, for each of acc-grps; empty: none
    double cosineAcceleration = 0;       // cos-acceleration
    Tensor deformation;                  // deform: the velocity of each box vector

    bool deforms() const { return deformation != Tensor{}; }
    /// Whether the temperature leaves a flow out.
    bool flows() const { return cosineAcceleration != 0 || deforms(); }
    bool any() const { return !accelerations.empty() || flows(); }
};

struct NmrSettings {
    bool ensemble = false;           // disre = ensemble: the copies of a molecule share each restraint
    bool conservative = true;        // disre-weighting
    bool mixed = false;              // disre-mixed
    double distanceConstant = 1000;  // disre-fc
    double distanceTime = 0;         // disre-tau; 0 is no averaging
    double orientationConstant = 0;  // orire-fc
    double orientationTime = 0;      // orire-tau
};

struct Settings {
    Integrator integrator = Integrator::leapFrog;
    double timeStep = 0.001;     // dt
    double startTime = 0;        // tinit: the time at step 0
    std::int64_t firstStep = 0;  // init-step
    std::int64_t steps = 0;      // nsteps; -1 is endless
    int simulationPart = 1;      // simulation-part
    std::int64_t seed = 0;       // ld-seed
    int periodicAxes = 3;        // pbc: 3 for xyz, 2 for xy

    OutputSettings output;
    MotionRemovalSettings motionRemoval;
    PairListSettings pairList;
    CoulombSettings coulomb;
    VdwSettings vdw;
    PmeSettings pme;
    TemperatureCouplingSettings thermostat;
    PressureCouplingSettings barostat;
    ConstraintSettings constraints;
    WallSettings walls;
    Vec3<ElectricField> electricField;   // electric-field-x, -y, -z
    std::vector<Vec3<bool>> frozenAxes;  // freezedim, for each freeze group; empty: nothing is frozen
    MinimisationSettings minimisation;
    AlchemySettings alchemy;
    bool adaptsBias = false;  // awh
    MultipleSteps multipleSteps;
    DriveSettings drive;
    NmrSettings nmr;

    bool minimises() const { return integrator >= Integrator::steepestDescent; }
    Lambdas startLambdas() const { return alchemy.lambdasAt(firstStep, alchemy.state); }
    double timeAt(std::int64_t step) const { return startTime + static_cast<double>(step) * timeStep; }
    bool hasMesh() const { return coulomb.kind == CoulombKind::pme || vdw.kind == VdwKind::pme; }
    double longestCutOff() const { return coulomb.cutOff > vdw.cutOff ? coulomb.cutOff : vdw.cutOff; }
};

}  // namespace wavemd::md
