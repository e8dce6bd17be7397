#include "md/step/step_plan.hpp"

#include <algorithm>

namespace wavemd::md {
namespace {

/// Which intervals end at a step.
struct Occasions {
    bool motionRemoval, thermostat, afterThermostat, barostat, afterBarostat;
};

Occasions occasionsAt(const Settings& settings, std::int64_t step) {
    const auto due = [](bool used, std::int64_t at, int interval) {
        return used && interval > 0 && at % interval == 0;
    };
    const bool thermostat =
        settings.thermostat.kind != Thermostat::none && settings.integrator != Integrator::stochastic;
    const bool barostat = settings.barostat.kind != Barostat::none;
    return {due(settings.motionRemoval.mode != MotionRemoval::none, step, settings.motionRemoval.interval),
            due(thermostat, step, settings.thermostat.interval),
            due(thermostat, step - 1, settings.thermostat.interval), due(barostat, step, settings.barostat.interval),
            due(barostat, step - 1, settings.barostat.interval)};
}

/// Parrinello-Rahman acts a step after the pressure is known, and the other barostats at once.
void planBarostat(const Settings& settings, const Occasions& now, StepPlan& plan) {
    const bool delayed = settings.barostat.kind == Barostat::parrinelloRahman;
    if (settings.integrator == Integrator::velocityVerlet) {
        plan.beforeHalfKick.setsFactors = plan.beforeHalfKick.dragsAtoms = delayed && now.afterBarostat;
        plan.afterMove.acceleratesBox = delayed && now.barostat;
    } else {
        plan.besideForces.acceleratesBox = plan.besideForces.dragsAtoms = delayed && now.afterBarostat;
    }
    plan.afterMove.keepsPressure = delayed && now.barostat;
    plan.afterMove.scalesBox = delayed ? now.afterBarostat : now.barostat;
    const PressureGeometry geometry = settings.barostat.geometry;
    const bool mayShear = geometry == PressureGeometry::anisotropic || geometry == PressureGeometry::surfaceTension;
    plan.afterMove.deformsBox = settings.drive.deforms();
    plan.beforeSearch.reducesBox =
        plan.searches && ((settings.barostat.kind != Barostat::none && mayShear) || plan.afterMove.deformsBox);
}

/// The energies of a step need the kinetic energy before and after its update. The thermostat acts a step later.
void planLeapFrog(const Occasions& now, StepPlan& plan) {
    const bool unknown = !plan.context.kineticKnown;
    plan.beforeState.takesKinetic = unknown && plan.request.state;
    plan.besideForces.thermostat = now.afterThermostat;
    plan.besideForces.takesKinetic = unknown && !plan.request.state && (now.afterThermostat || plan.forces.totals);
    plan.afterMove.removesMotion = now.motionRemoval;
    plan.afterMove.takesKinetic = now.motionRemoval || plan.forces.totals;
}

/// Everything that concerns the velocities happens between the two half kicks.
void planVelocityVerlet(const Settings& settings, const Occasions& now, StepPlan& plan) {
    if (!plan.context.fullStep) {
        plan.halfKick = {.kick = settings.timeStep / 2, .coupled = plan.beforeHalfKick.any(), .projects = true};
    }
    CouplingPlan& between = plan.beforeMove;
    between.removesMotion = now.motionRemoval;
    between.thermostat = now.thermostat;
    between.takesKinetic = between.thermostat || plan.forces.totals;
    if (settings.thermostat.kind == Thermostat::noseHoover && now.afterThermostat && plan.halfKick &&
        !plan.context.fresh) {
        CouplingPlan& ending = plan.context.wholeStepForm ? plan.afterHalfKick : between;
        ending.endsChainPeriod = ending.takesKinetic = true;
    }
}

/// A step that reports or sums has all forces, whether or not the slow ones act in it.
void planMultipleSteps(int factor, StepPlan& plan) {
    const auto weight = static_cast<float>(plan.context.step % factor == 0 ? factor : 0);
    if (!plan.forces.totals && !plan.request.forces) {
        plan.forces.slowWeight = weight;
        return;
    }
    plan.forces.keepsSlow = true;
    plan.lateSlowWeight = weight - 1;
    plan.spreadSites = SiteChoice::all;
    if (!plan.forces.totals || !plan.context.constrains) return;
    plan.trial = plan.move;
    plan.trial->endsStep = false;
    plan.move.virialFactor = 0;
}

bool annealsFriction(const Settings& settings) {
    const auto annealed = [](const TemperatureGroup& group) { return group.annealing != Annealing::none; };
    return settings.integrator == Integrator::stochastic && std::ranges::any_of(settings.thermostat.groups, annealed);
}

}  // namespace

StepContext StepPlan::nextContext() const {
    StepContext next = context;
    ++next.step;
    next.hasList = true;
    next.kineticKnown = afterMove.takesKinetic;
    next.fullStep = false;
    next.fresh = false;
    return next;
}

StepPlan planStep(const Settings& settings, const StepContext& context, const StepRequest& request) {
    const Occasions now = occasionsAt(settings, context.step);
    const bool verlet = settings.integrator == Integrator::velocityVerlet;
    StepPlan plan{.request = request, .context = context};
    for (CouplingPlan* part : {&plan.beforeState, &plan.beforeSearch, &plan.besideForces, &plan.beforeHalfKick,
                               &plan.afterHalfKick, &plan.beforeMove, &plan.afterMove}) {
        part->step = context.step;
    }
    plan.searches = !context.hasList || context.step % context.searchInterval == 0;
    // Kernels with totals round differently, so where a run may be split, the request must not choose them.
    const bool energies = request.energies || context.biasNeedsEnergy || (context.reproducible && plan.searches);
    plan.forces = {.totals = energies || now.barostat, .virialAlone = !energies};
    plan.afterMove.observes = plan.forces.totals;
    plan.afterMove.measuresConstraints = request.energies;

    planBarostat(settings, now, plan);
    if (verlet) {
        planVelocityVerlet(settings, now, plan);
    } else {
        planLeapFrog(now, plan);
    }
    CouplingPlan& forMove = verlet ? plan.beforeMove : plan.besideForces;
    const bool coupled = forMove.thermostat || forMove.dragsAtoms;
    forMove.setsFactors = coupled || request.energies || annealsFriction(settings);
    (verlet ? plan.beforeMove : plan.afterMove).correctsPositions =
        now.motionRemoval && settings.motionRemoval.mode == MotionRemoval::linearAccelerationCorrection;

    const double dt = settings.timeStep;
    plan.move = {.kick = verlet ? dt / 2 : dt,
                 .drift = dt,
                 .perDrift = 1 / dt,
                 .virialFactor = plan.forces.totals ? 0.5 / (dt * dt) : 0,
                 .coupled = coupled,
                 .stochastic = settings.integrator == Integrator::stochastic,
                 .endsStep = true};
    if (settings.multipleSteps.factor > 1) planMultipleSteps(settings.multipleSteps.factor, plan);
    const int fitInterval = settings.output.energySampleInterval;
    plan.afterMove.fitsFlow =
        settings.drive.cosineAcceleration != 0 && fitInterval > 0 && context.step % fitInterval == 0;
    plan.afterMove.takesKinetic |= plan.afterMove.fitsFlow;
    plan.afterMoveIsAside = plan.afterMove.observes && !plan.afterMove.changesAtoms() && !plan.afterMove.deformsBox;
    if (request.forces) plan.spreadSites = SiteChoice::all;
    if (context.biasConstrains || plan.afterMove.scalesBox || plan.afterMove.deformsBox ||
        plan.afterMove.correctsPositions) {
        plan.placedSites = SiteChoice::all;
    }
    return plan;
}

}  // namespace wavemd::md
