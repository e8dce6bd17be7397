#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "md/forces/corrections/dispersion.hpp"
#include "md/model/perturbation.hpp"
#include "md/step/descent.hpp"
#include "md/step/faults.hpp"
#include "md/step/stages.hpp"
#include "md/step/state_walk.hpp"
#include "md/step/step_plan.hpp"

namespace wavemd::md {
namespace {

Ends<DispersionTail> dispersionTails(const System& system) {
    if (system.topology.perturbedAtoms.empty()) {
        const DispersionTail tail = dispersionTail(system);
        return {tail, tail};
    }
    return {dispersionTail(endState(system, 0)), dispersionTail(endState(system, 1))};
}

/// The order of the stages, for every back end.
///
/// A search comes early if a move takes an atom beyond its Leeway. The host runs ahead of the device and hears of that
/// late, so it then goes back to the last search and takes those steps again. For a while it also waits for each move,
/// to spare itself that. The run is the same either way.
class Stepper final : public Simulation {
public:
    Stepper(std::unique_ptr<Stages> stages, const System& system, const SimulationOptions& options,
            const RunState* restart)
        : stages_(std::move(stages)),
          system_(system),
          settings_(system.settings),
          biases_(options.biases),
          totalMass_(std::reduce(system.topology.masses.begin(), system.topology.masses.end(), 0.0)),
          dispersion_(dispersionTails(system)),
          descent_(*stages_, system, biasConstrains()),
          context_{.searchInterval = stages_->searchInterval(),
                   .fresh = restart == nullptr,
                   .reproducible = options.summation == Summation::fixedPoint,
                   .biasConstrains = biasConstrains(),
                   .constrains = !system.topology.interactions[InteractionKind::constraint].empty() ||
                                 !system.topology.interactions[InteractionKind::settle].empty(),
                   .wholeStepForm = hasWholeStepForm(system, options.inEnsemble)},
          alchemy_{.state = settings_.alchemy.state, .walk = startOfWalk(settings_.alchemy)} {
        if (settings_.multipleSteps.factor > 1 && biasConstrains())
            throw Error("wavemd does not support mts with pull constraints.");
        if (restart != nullptr) {
            if (settings_.alchemy.walks() && !restart->alchemy.walk.weights.empty()) alchemy_ = restart->alchemy;
            if (settings_.alchemy.steered) alchemy_.state = restart->alchemy.state;
            load(*restart);
        } else {
            start();
        }
    }

    std::int64_t step() const override { return context_.step; }
    int searchInterval() const override { return context_.searchInterval; }
    std::int64_t earlySearches() const override { return earlySearches_; }
    std::vector<std::string> describe() const override { return stages_->describe(); }
    std::optional<std::int64_t> replayedSteps() const override { return stages_->replayedSteps(); }

    void advance(const StepRequest& asked) override {
        const AlchemySettings& alchemy = settings_.alchemy;
        const bool walks = alchemy.walks() && context_.step % alchemy.walk.interval == 0 && !context_.fresh;
        StepRequest request = asked;
        request.energies = asked.energies || walks;
        if (request.any()) requests_.push_back({asked, alchemyNow()});
        sinceSearch_.push_back(request);
        mindingTheList([&] { takeStep(request, true); });
        if (walks) changeState();
    }

    std::optional<StepReport> takeReport() override {
        if (requests_.empty()) return {};
        if (reports_.empty()) mindingTheList([&] { stages_->receiveReports(reports_, false); });
        if (reports_.empty()) return {};
        StepReport report = std::move(reports_.front());
        const auto [request, alchemy] = std::move(requests_.front());
        reports_.pop_front();
        requests_.pop_front();
        complete(report, alchemy);
        if (report.energies) requireSoundEnergy(system_, totalMass_, report.step, *report.energies);
        if (report.state) report.state->fullStepVelocities = context_.wholeStepForm;
        if (!request.positions) report.x = {};
        return report;
    }

    void finish() override {
        const auto receiveAll = [&] { stages_->receiveReports(reports_, true); };
        if (!mindingTheList(receiveAll)) receiveAll();
    }

    void adoptBiases(std::optional<int> lambdaState) override {
        // Steps that are taken again have to meet the new state here. It has one copy, so a second ends the list.
        if (adoptedAt_ > atSearch_.step) context_.hasList = false;
        adoptedAt_ = context_.hasList ? std::optional(context_.step) : std::nullopt;
        if (adoptedAt_) stages_->keepBiases();
        resumesAt_ = context_.step;
        if (lambdaState) enterState(*lambdaState);
    }

    RunState currentState() override {
        finish();
        const StepPlan plan = planStep(settings_, context_, {.state = true});
        couple(plan.beforeState);
        context_.kineticKnown = context_.kineticKnown || plan.beforeState.takesKinetic;
        stages_->reportState();
        RunState state = awaitReport().state.value();
        state.fullStepVelocities = context_.fullStep;
        return state;
    }

    void restore(const RunState& state) override {
        finish();
        replaceState(state, nullptr);
    }

    void restore(const RunState& state, const LentVectors& vectors) override { replaceState(state, &vectors); }

    std::optional<Glimpse> glimpse() override {
        if (!stages_->canLend()) return std::nullopt;
        LentVectors vectors;
        const auto look = [&] {
            const StepPlan plan = planStep(settings_, context_, {.state = true});
            if (plan.searches) stages_->search();
            couple(plan.beforeState);
            context_.kineticKnown = context_.kineticKnown || plan.beforeState.takesKinetic;
            stages_->keepBiases();
            stages_->addForces({.totals = true}, false, SiteChoice::all);
            stages_->returnToBiases();
            vectors = stages_->reportGlimpse();
            stages_->sendReport(context_.step);
            stages_->receiveReports(reports_, true);
        };
        while (!mindingTheList(look)) {
        }
        StepReport report = std::move(reports_.back());
        reports_.pop_back();
        complete(report, alchemyNow());
        report.state.value().fullStepVelocities = context_.fullStep;
        AlchemySample& alchemy = report.energies.value().alchemy;
        alchemy.linearSlopes[Lambda::mass] = alchemy.linearSlopes[Lambda::bonded] = 0;
        resumesAt_ = context_.step;
        if (context_.reproducible) context_.hasList = false;  // a run may stop here, and its restart searches
        return Glimpse{std::move(*report.state), vectors, report.energies->potential, std::move(alchemy)};
    }

    StepReport evaluate(std::int64_t step, std::span<const Float3> x, const Tensor& box,
                        std::optional<double> lambda) override {
        finish();
        givenLambda_ =
            settings_.alchemy.perturbs() && alchemy_.state < 0 && settings_.alchemy.rate == 0 ? lambda : std::nullopt;
        const bool fullStep = context_.fullStep;
        load({.step = step, .configuration = {.box = box, .x = {x.begin(), x.end()}}});
        context_.fullStep = fullStep;
        stages_->search();
        stages_->addForces({.totals = true}, false, SiteChoice::all);
        stages_->reportAtoms({.forces = true});
        stages_->reportBiases();
        stages_->couple({.step = step, .observes = true});
        stages_->reportEnergies();
        return awaitReport();
    }

    /// A device has run on beyond the fault, so it takes the steps from the last search to it again. An update holds
    /// back an atom that would go too far, so the broken structure is that of a free step on the host.
    Wreck wreck(std::int64_t step) override {
        Wreck found{.broken = stages_->positionsAsTheyAre()};
        context_ = atSearch_;
        context_.step = stages_->returnAfterBlowUp(atSearch_.step, step);
        const bool mayCompute = std::ranges::none_of(biases_, &Bias::runsOnHost);
        try {
            while (mayCompute && !stages_->waitsForEachMove() && context_.step < step) {
                waryIntervals_ = waryIntervalsAfterOutrun;
                takeStep(sinceSearch_.at(context_.step - atSearch_.step), false);
            }
            found.soundStep = context_.step;
            found.sound = stages_->positionsAsTheyAre();
            if (mayCompute && context_.step == step) takeFreeStep(found);
        } catch (const BlowUp&) {
            if (found.sound.x.empty()) throw;
        }
        return found;
    }

    DescentTrial descend() override {
        finish();
        DescentTrial trial = descent_.next();
        complete(trial.energies, alchemyNow());
        return trial;
    }

    StepReport lowestPoint() override {
        StepReport report = descent_.lowestPoint();
        complete(report, alchemyNow());
        return report;
    }

private:
    /// Without `reports`, the step does the same work but sends nothing.
    void takeStep(StepRequest request, bool reports) {
        context_.biasNeedsEnergy = false;
        for (Bias* bias : biases_) context_.biasNeedsEnergy |= bias->announce(context_.step, request.state);
        const bool waits = stages_->waitsForEachMove() || std::ranges::any_of(biases_, &Bias::runsOnHost);
        StepPlan plan = planStep(settings_, context_, withSiteNeeds(request));
        if (!reports) plan.request = {};
        if (context_.step == adoptedAt_ && waryIntervals_ > 0) stages_->returnToBiases();
        if (plan.searches) stages_->keepStep();
        couple(plan.beforeState);
        if (plan.request.state) stages_->reportState();
        couple(plan.beforeSearch);
        if (plan.searches) search();
        if (plan.request.any() || plan.searches || stages_->waitsForEachMove() || context_.step == resumesAt_) {
            integrate(plan);  // after a search, a glimpse or a new bias the device is idle, so nothing is held back
        } else {
            stages_->repeatable([&] { integrate(plan); });
        }
        const bool outrun = (waits || waryIntervals_ > 0) && stages_->takeOutrun();
        if (plan.request.any()) stages_->sendReport(context_.step);
        context_ = plan.nextContext();
        if (outrun) endList();
    }

    void takeFreeStep(Wreck& wreck) {
        stages_->search();
        stages_->addForces({}, false, SiteChoice::all);
        stages_->reportAtoms({.velocities = true, .forces = true});
        stages_->sendReport(context_.step);
        stages_->receiveReports(reports_, true);
        const auto timeStep = static_cast<float>(settings_.timeStep);
        for (std::size_t atom = 0; atom < wreck.sound.x.size(); ++atom) {
            const float mass = system_.topology.masses[atom];
            const Float3 velocity =
                reports_.back().v[atom] + reports_.back().f[atom] * (mass > 0 ? timeStep / mass : 0);
            wreck.broken.x[atom] = wreck.sound.x[atom] + velocity * timeStep;
        }
    }

    void search() {
        stages_->search();
        sinceSearch_.erase(sinceSearch_.begin(), sinceSearch_.begin() + (context_.step - atSearch_.step));
        atSearch_ = context_;
        if (waryIntervals_ > 0 && context_.step % context_.searchInterval == 0) --waryIntervals_;
    }

    void endList() {
        context_.hasList = false;
        waryIntervals_ = waryIntervalsAfterOutrun;
        if (context_.step % context_.searchInterval != 0) ++earlySearches_;
    }

    /// Returns false if `action` was cut short, and all steps since the last search have been taken again.
    template <class Action>
    bool mindingTheList(const Action& action) {
        ListOutrun outrun(0);
        try {
            action();
            return true;
        } catch (const ListOutrun& thrown) {
            outrun.step = thrown.step;  // inside a handler, a member of a convoy would make the others wait
        }
        const std::int64_t end = atSearch_.step + std::ssize(sinceSearch_);
        stages_->goBack(atSearch_.step, outrun);
        context_ = atSearch_;
        waryIntervals_ = waryIntervalsAfterOutrun;
        while (context_.step < end)
            takeStep(sinceSearch_[context_.step - atSearch_.step], context_.step >= outrun.step);
        return false;
    }

    /// From the forces to the new positions.
    void integrate(const StepPlan& plan) {
        if (plan.besideForces.any()) stages_->coupleAside(plan.besideForces);
        stages_->addForces(plan.forces, true, plan.spreadSites);
        couple(plan.beforeHalfKick);
        if (plan.halfKick) stages_->move(*plan.halfKick);
        couple(plan.afterHalfKick);
        if (plan.request.state && context_.wholeStepForm) stages_->reportWholeStep();
        couple(plan.beforeMove);
        if (plan.request.any()) stages_->reportAtoms(plan.request);
        if (plan.request.energies) stages_->reportBiases();
        if (plan.trial) tryMove(*plan.trial);
        if (plan.forces.keepsSlow) stages_->addSlowForces(plan.lateSlowWeight);
        stages_->move(plan.move);
        if (biasConstrains()) stages_->constrainBias({.totals = plan.forces.totals}, plan.move.perDrift);
        plan.afterMoveIsAside ? stages_->coupleAside(plan.afterMove) : couple(plan.afterMove);
        stages_->placeSites(plan.placedSites);
        if (plan.request.energies) stages_->reportEnergies();
    }

    void tryMove(const Move<double>& move) {
        stages_->keepPoint();
        stages_->move(move);
        stages_->returnToPoint(true);
    }

    void couple(const CouplingPlan& plan) {
        if (plan.any()) stages_->couple(plan);
    }

    bool biasConstrains() const { return std::ranges::any_of(biases_, &Bias::constrains); }

    /// As of the step that comes next.
    AlchemyState alchemyNow() const {
        AlchemyState now = alchemy_;
        now.lambdas = settings_.alchemy.lambdasAt(context_.step, now.state);
        if (givenLambda_) now.lambdas.values.fill(*givenLambda_);
        return now;
    }

    /// The host decides a walk's move, so it waits for the energies of the step just taken.
    void changeState() {
        finish();
        EnergySample sample = reports_.back().energies.value();
        complete(sample, requests_.back().alchemy);
        requireSoundEnergy(system_, totalMass_, context_.step - 1, sample);
        const int next = walkOn(settings_.alchemy, context_.step - 1, sample, alchemy_.walk);
        reports_.back().walk = alchemy_.walk;
        if (!requests_.back().request.any()) {
            requests_.pop_back();
            reports_.pop_back();
        }
        enterState(next);
    }

    void enterState(int next) {
        if (next == alchemy_.state) return;
        RunState state = currentState();
        if (const std::vector<double>& temperatures = settings_.alchemy.temperatures; !temperatures.empty()) {
            const double heating = temperatures[next] / temperatures[alchemy_.state];
            heat(state, heating);
            for (double& rate : state.xiRate) rate *= std::sqrt(heating);
        }
        alchemy_.state = next;
        load(std::move(state));
    }

    void replaceState(const RunState& state, const LentVectors* vectors) {
        const bool fullStep = context_.fullStep && state.step == context_.step;
        for (Bias* bias : biases_) bias->forgetPositions();
        load(state, vectors);
        context_.fullStep = fullStep;
    }

    void load(RunState state, const LentVectors* vectors = nullptr) {
        if (vectors == nullptr) requireUsableState(system_, state);
        context_.step = state.step;
        state.alchemy.state = alchemy_.state;
        state.alchemy.lambdas = alchemyNow().lambdas;
        vectors != nullptr ? stages_->loadLent(state, *vectors) : stages_->load(state);
        context_.hasList = false;
        context_.kineticKnown = !state.halfStepKinetic.empty();
        context_.fullStep = state.fullStepVelocities;
        atSearch_ = context_;
        sinceSearch_.clear();
        adoptedAt_.reset();
    }

    void start() {
        const bool continues = settings_.constraints.continuation;
        requireUsableState(system_, {.step = settings_.firstStep, .configuration = system_.start});
        PreparedStart prepared = prepareStart(system_);
        if (prepared.obstacle) throw Error(explainObstacle(system_, *prepared.obstacle));
        load({.step = settings_.firstStep, .configuration = std::move(prepared.configuration)});
        stages_->placeSites(SiteChoice::all);
        const bool verlet = settings_.integrator == Integrator::velocityVerlet;
        context_.fullStep = verlet && (!continues || context_.wholeStepForm);
        if (continues) return;
        constrainStart(0);
        stages_->placeSites(SiteChoice::all);
        if (settings_.minimises()) return;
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
        complete(report, alchemyNow());
        return report;
    }

    void complete(StepReport& report, const AlchemyState& alchemy) const {
        const auto addSiteVelocities = [&](const Tensor& box, const std::vector<Float3>& x, std::vector<Float3>& v) {
            if (!v.empty())
                stages_->sites().setVelocities(Box<double>::from(box, settings_.periodicAxes), settings_.timeStep, x,
                                               v);
        };
        addSiteVelocities(report.box, report.x, report.v);
        report.lambda = alchemy.lambdas[Lambda::fep];
        if (report.energies) complete(*report.energies, alchemy);
        // GROMACS leaves the masses out of the first sample of md-vv.
        if (report.energies && settings_.integrator == Integrator::velocityVerlet && report.step == settings_.firstStep)
            report.energies->alchemy.linearSlopes[Lambda::mass] = 0;
        if (report.energies && settings_.alchemy.walks() && !report.walk) report.walk = alchemy.walk;
        if (report.energies && settings_.integrator == Integrator::velocityVerlet && !context_.wholeStepForm) {
            for (TemperatureGroupSample& group : report.energies->groups) group.lambda = 1;  // as GROMACS has it
        }
        if (report.state) {
            Configuration& configuration = report.state->configuration;
            addSiteVelocities(configuration.box, configuration.x, configuration.v);
            report.state->step = report.step;
            report.state->alchemy = {alchemy.state, alchemy.lambdas, report.state->alchemy.massSlope, alchemy.walk};
        }
    }

    void complete(EnergySample& sample, const AlchemyState& alchemy) const {
        sample.alchemy.state = alchemy.state;
        sample.alchemy.lambdas = alchemy.lambdas;
        if (settings_.minimises()) sample.alchemy.curvedSlopes = {};  // as in GROMACS
        const double volume = determinant(sample.box);
        sample.dispersionPressure = mixed<double>({dispersion_[0].pressure(volume), dispersion_[1].pressure(volume)},
                                                  alchemy.lambdas[Lambda::vdw]);
    }

    struct Awaited {
        StepRequest request;
        AlchemyState alchemy;
    };

    std::unique_ptr<Stages> stages_;
    const System& system_;
    const Settings& settings_;
    std::vector<Bias*> biases_;
    double totalMass_;
    Ends<DispersionTail> dispersion_;
    Descent descent_;
    StepContext context_;
    AlchemyState alchemy_;  // its lambdas are not kept up
    std::optional<double> givenLambda_;
    std::optional<std::int64_t> resumesAt_, adoptedAt_;
    std::deque<Awaited> requests_;  // of the reports that have been sent and not taken
    std::deque<StepReport> reports_;

    /// Going back wastes about one interval between searches, and waiting for each of its moves a third of one.
    static constexpr int waryIntervalsAfterOutrun = 4;
    StepContext atSearch_;
    std::deque<StepRequest> sinceSearch_;  // of each step from that of the last search on
    int waryIntervals_ = 0;
    std::int64_t earlySearches_ = 0;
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
    return std::make_unique<Stepper>(
        (options.crew != nullptr ? makeSplitStages : makeDeviceStages)(device, system, options), system, options,
        restart);
}

std::unique_ptr<Simulation> makeReferenceSimulation(const System& system, const SimulationOptions& options,
                                                    const RunState* restart) {
    requireSupport(system);
    return std::make_unique<Stepper>(makeReferenceStages(system, options), system, options, restart);
}

}  // namespace wavemd::md
