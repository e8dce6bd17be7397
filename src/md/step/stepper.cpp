#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "md/forces/corrections/dispersion.hpp"
#include "md/step/descent.hpp"
#include "md/step/faults.hpp"
#include "md/step/stages.hpp"
#include "md/step/step_plan.hpp"
#include "md/update/constraints/shake.hpp"

namespace wavemd::md {
namespace {

bool hasFrozenAxes(const Settings& settings) {
    return std::ranges::any_of(settings.frozenAxes, [](const Vec3<bool>& axes) { return axes != Vec3<bool>{}; });
}

/// The order of the stages, for every back end.
class Stepper final : public Simulation {
public:
    Stepper(std::unique_ptr<Stages> stages, const System& system, const SimulationOptions& options,
            const RunState* restart)
        : stages_(std::move(stages)),
          system_(system),
          settings_(system.settings),
          biases_(options.biases),
          dispersion_(dispersionTail(system)),
          descent_(*stages_, system, biasConstrains()),
          context_{.searchInterval = stages_->searchInterval(),
                   .fresh = restart == nullptr,
                   .reproducible = options.summation == Summation::fixedPoint,
                   .biasConstrains = biasConstrains()} {
        if (restart != nullptr) {
            load(*restart);
        } else {
            start();
        }
    }

    std::int64_t step() const override { return context_.step; }
    int searchInterval() const override { return context_.searchInterval; }
    std::vector<std::string> describe() const override { return stages_->describe(); }
    std::optional<std::int64_t> replayedSteps() const override { return stages_->replayedSteps(); }
    bool busy() override { return stages_->busy(); }

    void advance(const StepRequest& request) override {
        const StepPlan plan = planStep(settings_, context_, withSiteNeeds(request));
        couple(plan.beforeState);
        if (request.state) stages_->reportState();
        couple(plan.beforeSearch);
        if (plan.searches) stages_->search();
        if (request.any() || plan.searches) {
            integrate(plan);  // after a search the device is idle, so nothing is held back
        } else {
            stages_->repeatable([&] { integrate(plan); });
        }
        if (request.any()) {
            stages_->sendReport(context_.step);
            requests_.push_back(request);
        }
        context_ = plan.nextContext();
    }

    std::optional<StepReport> takeReport() override {
        if (requests_.empty()) return {};
        if (reports_.empty()) stages_->receiveReports(reports_, false);
        if (reports_.empty()) return {};
        StepReport report = std::move(reports_.front());
        const StepRequest request = requests_.front();
        reports_.pop_front();
        requests_.pop_front();
        complete(report);
        if (report.energies) requireSoundEnergy(system_, report.step, *report.energies);
        if (!request.positions) report.x = {};
        return report;
    }

    void finish() override { stages_->receiveReports(reports_, true); }

    RunState currentState() override {
        const StepPlan plan = planStep(settings_, context_, {.state = true});
        couple(plan.beforeState);
        context_.kineticKnown = context_.kineticKnown || plan.beforeState.takesKinetic;
        stages_->reportState();
        return awaitReport().state.value();
    }

    void restore(const RunState& state) override {
        const bool fullStep = context_.fullStep && state.step == context_.step;
        for (Bias* bias : biases_) bias->forgetPositions();
        load(state);
        context_.fullStep = fullStep;
    }

    StepReport evaluate(std::int64_t step, std::span<const Float3> x, const Tensor& box) override {
        const bool fullStep = context_.fullStep;
        load({.step = step, .configuration = {.box = box, .x = {x.begin(), x.end()}}});
        context_.fullStep = fullStep;
        stages_->search();
        stages_->addForces({.totals = true}, false, SiteChoice::all);
        stages_->reportAtoms({.forces = true});
        stages_->couple({.step = step, .observes = true});
        stages_->takeTotals(true);
        return awaitReport();
    }

    DescentTrial descend() override {
        finish();
        DescentTrial trial = descent_.next();
        addDispersionPressure(trial.energies);
        return trial;
    }

    StepReport lowestPoint() override {
        StepReport report = descent_.lowestPoint();
        complete(report);
        return report;
    }

private:
    /// From the forces to the new positions.
    void integrate(const StepPlan& plan) {
        if (plan.besideForces.any()) stages_->coupleAside(plan.besideForces);
        stages_->addForces(plan.forces, true, plan.spreadSites);
        couple(plan.beforeHalfKick);
        if (plan.halfKick) stages_->move(*plan.halfKick);
        couple(plan.beforeMove);
        if (plan.request.any()) stages_->reportAtoms(plan.request);
        stages_->move(plan.move);
        if (biasConstrains()) stages_->constrainBias({.totals = plan.forces.totals}, plan.move.perDrift);
        plan.afterMoveIsAside ? stages_->coupleAside(plan.afterMove) : couple(plan.afterMove);
        stages_->placeSites(plan.placedSites);
        if (plan.forces.totals) stages_->takeTotals(plan.request.energies);
    }

    void couple(const CouplingPlan& plan) {
        if (plan.any()) stages_->couple(plan);
    }

    bool biasConstrains() const { return std::ranges::any_of(biases_, &Bias::constrains); }

    void load(const RunState& state) {
        requireUsableState(system_, state);
        stages_->load(state);
        context_.step = state.step;
        context_.hasList = false;
        context_.kineticKnown = !state.halfStepKinetic.empty();
        context_.fullStep = state.fullStepVelocities;
    }

    void start() {
        const bool continues = settings_.constraints.continuation;
        load({.step = settings_.firstStep,
              .configuration = continues ? system_.start : withFrozenConstraintsMet(system_)});
        stages_->placeSites(SiteChoice::all);
        // GROMACS has two forms of md-vv. That for virtual sites and frozen atoms continues from whole-step velocities.
        const bool verlet = settings_.integrator == Integrator::velocityVerlet;
        context_.fullStep = verlet && (!continues || !stages_->sites().sites.empty() || hasFrozenAxes(settings_));
        if (continues) return;
        constrainStart(0);
        stages_->placeSites(SiteChoice::all);
        if (settings_.integrator == Integrator::steepestDescent) return;
        if (verlet) {
            stages_->move({.projects = true});
        } else {
            // The velocities of the half step before must lead here from positions that meet the constraints.
            stages_->keepPoint();
            constrainStart(-1);
            stages_->returnToPoint(false);
        }
        couple({.step = context_.step, .removesMotion = settings_.motionRemoval.mode != MotionRemoval::none});
    }

    void constrainStart(int stepsAhead) {
        const double drift = stepsAhead * settings_.timeStep;
        const double perDrift = stepsAhead == 0 ? 0 : 1 / drift;
        if (biasConstrains()) stages_->noteBiasDirections();
        stages_->move({.drift = drift, .perDrift = perDrift});
        if (biasConstrains()) stages_->constrainBias({.record = false, .stepsAhead = stepsAhead}, perDrift);
    }

    /// The velocities of virtual sites follow from the positions too.
    StepRequest withSiteNeeds(StepRequest request) const {
        request.positions = request.positions || (request.velocities && !stages_->sites().sites.empty());
        return request;
    }

    /// Sends the report that is being put together and takes it, ahead of any others.
    StepReport awaitReport() {
        stages_->sendReport(context_.step);
        finish();
        StepReport report = std::move(reports_.back());
        reports_.pop_back();
        complete(report);
        return report;
    }

    void complete(StepReport& report) const {
        const auto addSiteVelocities = [&](const Tensor& box, const std::vector<Float3>& x, std::vector<Float3>& v) {
            if (!v.empty()) stages_->sites().setVelocities(Box<double>::from(box, settings_.periodicAxes), x, v);
        };
        addSiteVelocities(report.box, report.x, report.v);
        if (report.energies) addDispersionPressure(*report.energies);
        if (report.state) {
            Configuration& configuration = report.state->configuration;
            addSiteVelocities(configuration.box, configuration.x, configuration.v);
            report.state->step = report.step;
        }
    }

    void addDispersionPressure(EnergySample& sample) const {
        sample.dispersionPressure = dispersion_.pressure(determinant(sample.box));
    }

    std::unique_ptr<Stages> stages_;
    const System& system_;
    const Settings& settings_;
    std::vector<Bias*> biases_;
    DispersionTail dispersion_;
    Descent descent_;
    StepContext context_;
    std::deque<StepRequest> requests_;  // of the reports that have been sent and not taken
    std::deque<StepReport> reports_;
};

void requireSupport(const System& system) {
    std::string all;
    for (const std::string& name : unsupportedDynamics(system)) all += (all.empty() ? "" : "; ") + name;
    if (!all.empty()) throw Error(fmt::format("wavemd does not support {}.", all));
}

}  // namespace

std::unique_ptr<Simulation> makeDeviceSimulation(gpu::Device& device, const System& system,
                                                 const SimulationOptions& options, const RunState* restart) {
    requireSupport(system);
    return std::make_unique<Stepper>(makeDeviceStages(device, system, options), system, options, restart);
}

std::unique_ptr<Simulation> makeReferenceSimulation(const System& system, const SimulationOptions& options,
                                                    const RunState* restart) {
    requireSupport(system);
    return std::make_unique<Stepper>(makeReferenceStages(system, options), system, options, restart);
}

}  // namespace wavemd::md
