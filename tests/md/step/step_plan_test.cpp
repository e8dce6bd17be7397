#include "md/step/step_plan.hpp"

#include <gmock/gmock.h>

#include <functional>

namespace wavemd::md {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Settings coupledSettings(Integrator integrator, Thermostat thermostat, Barostat barostat) {
    Settings settings{.integrator = integrator};
    settings.thermostat = {.kind = thermostat, .interval = 5};
    settings.barostat = {.kind = barostat, .interval = 8};
    settings.motionRemoval.interval = 12;
    return settings;
}

/// The steps, counted from `first`, at which a run of 17 steps with no requests has the property.
std::vector<int> stepsWith(const Settings& settings, const std::function<bool(const StepPlan&)>& property,
                           std::int64_t first = 0) {
    std::vector<int> steps;
    StepContext context{.step = first, .searchInterval = 10};
    for (int step = 0; step < 17; ++step) {
        const StepPlan plan = planStep(settings, context, {});
        if (property(plan)) steps.push_back(step);
        context = plan.nextContext();
    }
    return steps;
}

TEST(StepPlan, LeapFrogScalesVelocitiesAStepAfterTheIntervalAndTheBoxAtIt) {
    const Settings settings = coupledSettings(Integrator::leapFrog, Thermostat::velocityRescale, Barostat::cellRescale);
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.move.coupled; }), ElementsAre(1, 6, 11, 16));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.afterMove.scalesBox; }), ElementsAre(0, 8, 16));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.forces.totals; }), ElementsAre(0, 8, 16));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.afterMove.removesMotion; }), ElementsAre(0, 12));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.besideForces.takesKinetic; }), ElementsAre(0, 6, 8, 11, 16));
    EXPECT_THAT(stepsWith(settings, &StepPlan::afterMoveIsAside), IsEmpty());
}

TEST(StepPlan, ParrinelloRahmanActsOnThePressureOfTheStepBefore) {
    const Settings settings = coupledSettings(Integrator::leapFrog, Thermostat::none, Barostat::parrinelloRahman);
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.afterMove.keepsPressure; }), ElementsAre(0, 8, 16));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.besideForces.acceleratesBox; }), ElementsAre(1, 9));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.afterMove.scalesBox; }), ElementsAre(1, 9));
    EXPECT_THAT(stepsWith(settings, &StepPlan::afterMoveIsAside), ElementsAre(8, 16));  // step 0 removes motion
}

TEST(StepPlan, VelocityVerletSplitsAChainsPeriodOverTwoSteps) {
    const Settings settings = coupledSettings(Integrator::velocityVerlet, Thermostat::noseHoover, Barostat::none);
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.beforeMove.thermostat; }), ElementsAre(0, 5, 10, 15));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.beforeMove.endsChainPeriod; }), ElementsAre(1, 6, 11, 16));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.afterMove.any(); }), IsEmpty());
}

TEST(StepPlan, ABarostatAsksForTheVirialAloneUnlessEnergiesAreRequested) {
    const Settings settings = coupledSettings(Integrator::leapFrog, Thermostat::none, Barostat::cellRescale);
    const auto virialAlone = [](auto& p) { return p.forces.totals && p.forces.virialAlone; };
    EXPECT_THAT(stepsWith(settings, virialAlone), ElementsAre(0, 8, 16));
    EXPECT_FALSE(planStep(settings, {.step = 8}, {.energies = true}).forces.virialAlone);
}

TEST(StepPlan, UnderVelocityVerletTheBoxIsAcceleratedAtOnceAndDragsOnTheNextHalfKick) {
    const Settings settings = coupledSettings(Integrator::velocityVerlet, Thermostat::none, Barostat::parrinelloRahman);
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.afterMove.acceleratesBox; }), ElementsAre(0, 8, 16));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.beforeHalfKick.dragsAtoms; }), ElementsAre(1, 9));
    EXPECT_THAT(stepsWith(settings, [](auto& p) { return p.afterMove.scalesBox; }), ElementsAre(1, 9));
}

TEST(StepPlan, SearchesAtTheFirstStepAndAtMultiplesBeyond32Bits) {
    constexpr std::int64_t first = 5'000'000'007;
    EXPECT_THAT(stepsWith({}, &StepPlan::searches, first), ElementsAre(0, 3, 13));
}

TEST(StepPlan, AStepAtWhichAReproducibleRunMayBeSplitDoesNotDependOnItsRequest) {
    const StepContext context{.step = 20, .searchInterval = 10, .hasList = true, .reproducible = true};
    EXPECT_TRUE(planStep({}, context, {}).forces.totals);
    EXPECT_EQ(planStep({}, context, {}).move.virialFactor, planStep({}, context, {.energies = true}).move.virialFactor);
}

}  // namespace
}  // namespace wavemd::md
