#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "bias/nmr/restraints.hpp"
#include "md/model/perturbation.hpp"
#include "md/model/variants.hpp"
#include "pull/pull.hpp"
#include "runs.hpp"
#include "support/comparisons.hpp"

// What must hold for any combination of features, without another engine to compare with. A new feature joins the draw
// here, and in tests/interop/test_combinations.py, which compares with GROMACS.
namespace wavemd::md {
namespace {

using namespace test;

/// A system from a seed. The choices use the generator's raw bits, which every standard library has alike.
class Combination {
public:
    explicit Combination(unsigned seed) : random_(seed) {
        drawMolecules();
        drawIntegrator();
        drawCoupling();
        drawFrozenAtoms();
        drawPulling();
        drawPerturbation();
        drawDrive();
        drawLevels();
    }

    System system;
    std::optional<pull::Settings> pulling;
    bool restrains = false;
    int searchInterval = 0;
    std::string description;

private:
    template <class T>
    T pick(const char* what, std::initializer_list<T> options) {
        const std::size_t index = random_() % options.size();
        description += fmt::format("{} #{}; ", what, index);
        return options.begin()[index];
    }

    int interval(const char* what) { return pick(what, {1, 2, 3, 5}); }

    void drawMolecules() {
        const int kind = pick("molecules", {0, 1, 2, 3});
        if (kind < 2) {
            const Tensor shape =
                pick<Tensor>("box", {diagonalMatrix(Double3{1, 1, 1}), dodecahedronShape, octahedronShape});
            system = makeWater({.molecules = 27, .seed = random_(), .box = shape * 1.35, .keepBoxSize = true},
                               kind == 0 ? WaterModel::rigid : WaterModel::fourSite);
        } else {
            system = constrainedChains(kind == 2 ? ChainBonds::stars : ChainBonds::all);
            system.settings.constraints.algorithm =
                pick("solver", {ConstraintAlgorithm::lincs, ConstraintAlgorithm::shake});
            system.settings.constraints.shakeTolerance = 1e-7;
            if (pick("polymer terms", {false, true})) addPolymerTerms(system);
            restrains = pick("NMR restraints", {false, true});
            if (restrains) addNmrRestraints(system);
        }
        system.settings.coulomb.kind = pick("coulombtype", {CoulombKind::reactionField, CoulombKind::pme});
        // The reference would differ by a missing pair, or by the jump in the force at a plain cut-off.
        system.settings.pairList = {.radius = system.settings.longestCutOff() + 0.1, .driftTolerance = -1};
    }

    void drawIntegrator() {
        Settings& settings = system.settings;
        settings.integrator =
            pick("integrator", {Integrator::leapFrog, Integrator::velocityVerlet, Integrator::stochastic});
        settings.firstStep = pick<std::int64_t>("init-step", {0, 7, 3'000'000'001});
        settings.startTime = -settings.timeAt(settings.firstStep);
        settings.motionRemoval = {pick("comm-mode", {MotionRemoval::none, MotionRemoval::linear,
                                                     MotionRemoval::linearAccelerationCorrection}),
                                  interval("nstcomm")};
        searchInterval = pick("nstlist", {2, 3, 4});
    }

    void drawCoupling() {
        using enum Thermostat;
        const Thermostat thermostat = pick("tcoupl", {none, berendsen, velocityRescale, noseHoover});
        addThermostat(system, system.settings.integrator == Integrator::stochastic ? none : thermostat, 0.1,
                      interval("nsttcouple"));
        const Barostat barostat =
            pick("pcoupl", {Barostat::none, Barostat::berendsen, Barostat::cellRescale, Barostat::parrinelloRahman});
        const PressureGeometry geometry = pick(
            "pcoupltype",
            {PressureGeometry::isotropic, PressureGeometry::semiIsotropic,
             barostat == Barostat::cellRescale ? PressureGeometry::surfaceTension : PressureGeometry::anisotropic});
        if (barostat == Barostat::none) return;
        addBarostat(system, barostat, geometry, interval("nstpcouple"));
        system.settings.barostat.couplingTime = 5;
    }

    /// A box that scales would stretch the constraints of a frozen atom.
    void drawFrozenAtoms() {
        const auto axes = pick<Vec3<bool>>("freezedim", {{}, {}, {true, true, true}, {false, false, true}});
        if (axes == Vec3<bool>{} || system.settings.barostat.kind != Barostat::none) return;
        system.topology.freezeGroups = firstAndRest(system, pick("frozen atoms", {1, 8}));
        system.settings.frozenAxes = {axes, {}};
    }

    void drawPulling() {
        using enum pull::Potential;
        const auto potential = pick<std::optional<pull::Potential>>("pull", {{}, umbrella, constantForce, constraint});
        if (!potential) return;
        const int size = system.topology.moleculeBlocks[0].atomsPerMolecule;
        const int first = 4 * size;  // beyond the frozen atoms
        const auto groupFrom = [&](int atom) {
            pull::GroupSettings group{.referenceAtom = atom};
            for (int k = 0; k < size; ++k) group.atoms.push_back(atom + k);
            return group;
        };
        const auto centreOf = [&](int atom) {
            Double3 moment;
            double mass = 0;
            for (const int member : groupFrom(atom).atoms) {
                moment += system.start.x[member].as<double>() * system.topology.masses[member];
                mass += system.topology.masses[member];
            }
            return moment / mass;
        };
        const Double3 apart = centreOf(first + size) - centreOf(first);
        pulling = {.groups = {{}, groupFrom(first), groupFrom(first + size)},
                   .coordinates = {{.potential = *potential,
                                    .geometry = pull::Geometry::distance,
                                    .groups = {1, 2},
                                    .dimensions = {false, false, true},
                                    .initial = std::abs(apart.z),
                                    .rate = *potential == constantForce ? 0 : 0.05,
                                    .forceConstant = 500}},
                   .referencePreviousStep = pick("previous centre", {false, true})};
    }

    void drawPerturbation() {
        const int stride = pick("perturbed atoms", {0, 0, 5, 11});
        if (stride == 0) return;
        addPerturbation(system, stride);
        if (system.settings.firstStep < 100) system.settings.alchemy.rate = pick("delta-lambda", {0., 0.002});
        setStandIn(system);
    }

    void drawDrive() {
        Settings& settings = system.settings;
        const int kind = pick("drive", {0, 0, 0, 1, 2, 3});
        if (kind == 1) settings.drive.accelerations = {{5, -3, 2}};
        if (settings.alchemy.perturbs()) return;
        if (kind == 2 && settings.integrator == Integrator::leapFrog) {
            settings.drive.cosineAcceleration = 20;
            settings.output.energySampleInterval = interval("nstcalcenergy");
        }
        if (kind == 3 && settings.frozenAxes.empty()) settings.drive.deformation.y.x = -0.02;
    }

    void drawLevels() {
        if (system.settings.integrator != Integrator::leapFrog) return;
        if (pulling && pulling->coordinates[0].potential == pull::Potential::constraint) return;
        const unsigned slow = system.settings.alchemy.perturbs() ? 1 : pick("slow forces", {0b1U, 0b101111U});
        if (pick("mts", {false, true})) system.settings.multipleSteps = {2, slow};
    }

    std::mt19937 random_;
};

class Combinations : public testing::TestWithParam<unsigned> {
protected:
    void SetUp() override { trace_.emplace(__FILE__, __LINE__, drawn_.description); }

    static constexpr int steps = 7;

    /// Runs to the last step, and asks for the state at the second search.
    std::vector<StepReport> runOn(gpu::Device* device, const System& system, const RunState* restart = nullptr) {
        std::optional<pull::Pull> pulling;
        if (drawn_.pulling) {
            pulling.emplace(*drawn_.pulling, system,
                            restart == nullptr ? pull::State{}
                                               : pull::Pull(*drawn_.pulling, system).stateFrom(restart->biases.at(0)));
        }
        std::vector<Bias*> biases;
        if (pulling) biases.push_back(&*pulling);
        nmr::Restraints restraints(system, std::vector<double>(nmr::Model<float>(system).historySize()));
        if (drawn_.restrains) biases.push_back(&restraints);
        const auto simulation = makeSimulation(
            device, system,
            {.summation = Summation::fixedPoint, .forces = {.searchInterval = drawn_.searchInterval}, .biases = biases},
            restart);
        const std::int64_t first = system.settings.firstStep;
        const std::int64_t split = first - first % drawn_.searchInterval + drawn_.searchInterval;
        while (simulation->step() < first + steps - 1)
            simulation->advance({.state = restart == nullptr && simulation->step() == split});
        return run(*simulation, 1, everything);
    }

    Combination drawn_{GetParam()};
    gpu::Device device_{gpu::availableDevices()[GetParam() % gpu::availableDevices().size()], {.threads = 1}};

private:
    std::optional<testing::ScopedTrace> trace_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, Combinations, testing::Range(0U, 48U));

TEST_P(Combinations, TheDeviceEqualsTheReferenceAndASplitRunTheUnbrokenOne) {
    const std::vector<StepReport> whole = runOn(&device_, drawn_.system);
    expectSameStep(drawn_.system, whole.at(1), runOn(nullptr, drawn_.system).at(1));

    const StepReport rest = runOn(&device_, drawn_.system, &whole[0].state.value()).at(0);
    EXPECT_TRUE(sameBits(rest.x, whole[1].x));
    EXPECT_TRUE(sameBits(rest.v, whole[1].v));
    EXPECT_EQ(rest.box, whole[1].box);
    EXPECT_EQ(rest.energies.value().conserved, whole[1].energies.value().conserved);
}

TEST_P(Combinations, SdWithoutFrictionEqualsMd) {
    System system = drawn_.system;
    addThermostat(system, Thermostat::none, 1e30, 1);
    system.settings.integrator = Integrator::leapFrog;
    system.settings.multipleSteps = {};
    system.settings.drive.cosineAcceleration = 0;
    const StepReport expected = runOn(&device_, system).at(1);
    system.settings.integrator = Integrator::stochastic;
    expectSameStep(system, runOn(&device_, system).at(1), expected);
}

}  // namespace
}  // namespace wavemd::md
