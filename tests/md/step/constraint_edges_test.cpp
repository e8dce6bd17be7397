#include <gmock/gmock.h>

#include "runs.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"

namespace wavemd::md {
namespace {

using namespace test;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ConstraintEdges : public OnEveryDevice {
protected:
    void onEachBackEnd(const System& system, const std::function<void(Simulation&)>& test) {
        test(*makeDeviceSimulation(device(), system, {}));
        if (GetParam() == gpu::DeviceKind::cpu) test(*makeReferenceSimulation(system, {}));
    }

    /// The error that ends the first step or trial.
    template <class Matcher>
    void expectFailure(const System& system, const Matcher& matcher) {
        const auto firstStep = [&](gpu::Device* on) {
            const auto simulation = makeSimulation(on, system, {});
            if (system.settings.integrator == Integrator::steepestDescent) {
                simulation->descend();
            } else {
                run(*simulation, 2, {});
            }
        };
        EXPECT_THAT(errorOf([&] { firstStep(&device()); }), matcher);
        EXPECT_THAT(errorOf([&] { firstStep(nullptr); }), matcher);
    }
};
INSTANTIATE_TEST_SUITE_P(Devices, ConstraintEdges, testing::ValuesIn(gpu::availableDevices()), deviceLabel);

struct Link {
    int from, to;
    double length;
};

/// Atoms that only constraints act on.
System linked(const std::vector<Float3>& x, const std::vector<Link>& links) {
    System system = idealGas(static_cast<int>(x.size()));
    system.start.x = x;
    for (const Link& link : links)
        system.topology.interactions[InteractionKind::constraint].add({link.from, link.to}, {link.length});
    return system;
}

System minimising(System system) {
    system.settings.integrator = Integrator::steepestDescent;
    return system;
}

System frozen(System system, int atoms, Vec3<bool> axes) {
    system.topology.freezeGroups = firstAndRest(system, atoms);
    system.settings.frozenAxes = {axes, {}};
    return system;
}

TEST_P(ConstraintEdges, FrictionlessSdHasTheVirialOfMdWhenAtomsArePartlyFrozen) {
    for (const System& free : {smallWater(), constrainedChains(ChainBonds::all)}) {
        System system = frozen(free, 24, {false, false, true});
        const Tensor expected = runOnCpu(system, 6, {.energies = true}, 5).at(1).energies.value().virial;
        system.settings.integrator = Integrator::stochastic;
        addThermostat(system, Thermostat::none, 1e30, 1);
        onEachBackEnd(system, [&](Simulation& simulation) {
            EXPECT_TRUE(within(run(simulation, 6, {.energies = true}, 5).at(1).energies.value().virial, expected,
                               virialTolerance(system)));
        });
    }
}

TEST_P(ConstraintEdges, AMinimiserRepairsAGapInAChain) {
    std::vector<Float3> x;
    std::vector<Link> links;
    for (int atom = 0; atom < 12; ++atom) {
        const auto along = static_cast<float>(atom);
        x.push_back({0.12F * along + (atom > 5 ? 0.5F : 0), 0.09F * static_cast<float>(atom % 2), 1});
        if (atom > 0) links.push_back({atom - 1, atom, 0.15});
    }
    System system = minimising(linked(x, links));
    for (const bool continuation : {false, true}) {
        system.settings.constraints.continuation = continuation;
        onEachBackEnd(system, [&](Simulation& simulation) {
            simulation.descend();
            const StepReport lowest = simulation.lowestPoint();
            for (const Link& link : links) EXPECT_NEAR(distance(lowest, link.from, link.to), link.length, 1e-3);
        });
    }
    expectFailure(linked({{1, 1, 1}, {1.1F, 1, 1}, {1.2F, 1.6F, 1}, {1.3F, 1.6F, 1}, {1.3F, 1.7F, 1}},
                         {{0, 1, 0.1}, {1, 2, 0.1}, {2, 3, 0.1}, {3, 4, 0.1}, {0, 2, 0.15}}),
                  AllOf(HasSubstr("in the starting structure"), HasSubstr("0.608"), HasSubstr("steep")));
}

TEST_P(ConstraintEdges, AMinimiserRepairsWatersThatAreStraightOrCollapsed) {
    System system = minimising(smallWater());
    std::vector<Float3>& x = system.start.x;
    x[2] = x[0] * 2 - x[1];
    x[4] = x[5] = x[3];
    onEachBackEnd(system, [&](Simulation& simulation) {
        simulation.descend();
        const StepReport lowest = simulation.lowestPoint();
        for (const int first : {1, 4}) EXPECT_NEAR(distance(lowest, first, first + 1), distance(lowest, 7, 8), 1e-5);
    });
}

TEST_P(ConstraintEdges, AStraightTriangleIsNamedWithVirtualSitesAsTheWayOut) {
    const System system =
        linked({{1, 1, 1}, {1.125F, 1, 1}, {1.25F, 1, 1}}, {{0, 1, 0.125}, {1, 2, 0.125}, {0, 2, 0.25}});
    const auto named = AllOf(HasSubstr("straight"), HasSubstr("atom 2 "), HasSubstr("virtual site"),
                             Not(HasSubstr("overlap")), Not(HasSubstr("steep")));
    expectFailure(system, named);
    expectFailure(minimising(system), named);
}

TEST_P(ConstraintEdges, LengthsThatContradictEachOtherAreNamed) {
    const System system = linked({{1, 1, 1}, {1.1F, 1, 1}, {1.1F, 1.1F, 1}}, {{0, 1, 0.1}, {1, 2, 0.1}, {0, 2, 0.22}});
    const auto named = AllOf(HasSubstr("contradict"), Not(HasSubstr("steep")));
    expectFailure(system, named);
    expectFailure(minimising(system), named);
    expectFailure(frozen(system, 3, {true, true, true}), named);
}

TEST_P(ConstraintEdges, FrozenAtomsThatKeepAConstraintFromBeingMetAreNamed) {
    const auto named = AllOf(HasSubstr("freezegrps"), Not(HasSubstr("steep")));
    const System bridge = linked({{1, 1, 1}, {1.3F, 1, 1}, {1.15F, 1.01F, 1}}, {{0, 2, 0.1}, {1, 2, 0.1}});
    expectFailure(frozen(bridge, 2, {true, true, true}), named);
    expectFailure(minimising(frozen(bridge, 2, {true, true, true})), named);

    System pair = linked({{1, 1, 1}, {1.01F, 1, 1.2F}}, {{0, 1, 0.1}});
    expectFailure(frozen(pair, 2, {false, false, true}), named);
    pair.settings.constraints.continuation = true;
    expectFailure(frozen(pair, 2, {true, true, true}), named);
}

}  // namespace
}  // namespace wavemd::md
