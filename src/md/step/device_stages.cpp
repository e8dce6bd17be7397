#include <algorithm>

#include "base/error.hpp"
#include "gpu/kernels.hpp"
#include "gpu/replay.hpp"
#include "md/step/close_totals.hpp"
#include "md/step/device_reports.hpp"
#include "md/step/faults.hpp"
#include "md/step/kept_step.hpp"
#include "md/step/stages.hpp"
#include "md/update/integration/device_integrator.hpp"

namespace wavemd::md {
namespace {

constexpr int stepsPerGraph = 10;

/// What only the set-up needs.
struct Layout {
    explicit Layout(const System& system)
        : constraints(ConstraintList::of(system)),
          sites(SiteList::of(system.topology)),
          groups(UpdateGroups::of(system, constraints, sites)) {}

    ConstraintList constraints;
    SiteList sites;
    UpdateGroups groups;
};

class DeviceStages final : public Stages {
public:
    DeviceStages(gpu::Device& device, const System& system, const SimulationOptions& options, Layout layout)
        : system_(system),
          stream_(device, gpu::Priority::high),
          aside_(stream_, gpu::Priority::high),
          atoms_(stream_, system, options.summation),
          closedTotals_(device, atoms_.view().totals.size()),
          closedFault_(device, 1),
          forceField_(stream_, system, atoms_, forceOptionsFor(system, options.forces)),
          coupling_(stream_, system, withClosedTotals()),
          integrator_(stream_, system, layout.constraints, layout.groups, Leeway::of(system, forceField_.schedule()),
                      atoms_.view(), coupling_),
          siteList_(std::move(layout.sites)),
          sites_(stream_, siteList_, layout.groups.siteInUpdate, atoms_.view()),
          reports_(stream_, system.settings,
                   {withClosedTotals(), coupling_.view(), layout.constraints.measuredCount,
                    [this](const Fault& fault) { check(fault); }}),
          fault_(device, 1) {
        constexpr int atomsToFillAMultiprocessor = 400;  // two rounds of the pair kernel's blocks
        if (atoms_.count() > atomsToFillAMultiprocessor * device.properties().multiprocessors)
            gpu::expectFullDevice(device);
        for (Bias* bias : options.biases) {
            const bool slow = bias->isSlow(system.settings.multipleSteps);
            biases_.push_back(
                &bias->onDevice(stream_, slow ? forceField_.slowView() : atoms_.view(), forceField_.searchInterval()));
            (slow ? slowBiases_ : fastBiases_).push_back(biases_.back());
            biasRunsOnHost_ = biasRunsOnHost_ || bias->runsOnHost();
            if (bias->constrains()) constraining_.push_back(biases_.back());
        }
        // Its table must exist before a step is recorded for replay.
        if (!constraining_.empty()) integrator_.velocitiesForBias(stream_, 0);
        kept_.emplace(stream_, arraysOfState(), atoms_.view().fault);
        if (!arraysOfBiases().empty()) keptBiases_.emplace(stream_, arraysOfBiases(), atoms_.view().fault);
    }
    DeviceStages(const DeviceStages&) = delete;
    DeviceStages& operator=(const DeviceStages&) = delete;

    /// Work that is still enqueued must not outlive its buffers.
    ~DeviceStages() override {
        try {
            aside_.synchronize();
            stream_.synchronize();
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody is left to use the results
        }
    }

    int searchInterval() const override { return forceField_.searchInterval(); }
    const SiteList& sites() const override { return siteList_; }

    std::vector<std::string> describe() const override {
        std::vector<std::string> lines = forceField_.describe();
        lines.push_back(integrator_.describe());
        return lines;
    }

    void load(const RunState& state) override {
        joinAside();
        atoms_.setPositions(stream_, state.configuration.x, state.configuration.box);
        atoms_.setLambdas(stream_, state.alchemy.lambdas);
        integrator_.load(stream_, state.step, state.configuration.v);
        loadRest(state);
    }

    bool canLend() const override { return true; }

    LentVectors reportGlimpse() override {
        closeTotals();
        atoms_.clearForces(stream_);
        const auto x = gpu::roomFor(stream_.device(), lentPositions_, atoms_.count());
        const auto v = gpu::roomFor(stream_.device(), lentVelocities_, atoms_.count());
        atoms_.gatherPositions(stream_, x);
        integrator_.gatherVelocities(stream_, v);
        reports_.addCouplingState();
        reports_.addBiasStates(biases_);
        reports_.addEnergies(stream_);
        return {x, v};
    }

    void loadLent(const RunState& state, const LentVectors& vectors) override {
        joinAside();
        atoms_.setPositions(stream_, vectors.x, state.configuration.box);
        integrator_.load(stream_, state.step, vectors.v, vectors.velocityFactor);
        loadRest(state);
    }

    void search() override {
        joinAside();
        integrator_.prepareToWrap(stream_);
        forceField_.startSearch(stream_);
        integrator_.findSlots(stream_);
        const Fault fault = awaitFault();
        forceField_.finishSearch(stream_);
        check(fault);
        for (DeviceBias* bias : biases_) bias->afterSearch(stream_);
    }

    void addForces(const ForcePlan& plan, bool biasRecords, SiteChoice sites) override {
        forceField_.growLambdas(stream_);
        for (DeviceBias* bias : biases_)
            bias->start(stream_, {.step = integrator_.step(),
                                  .totals = plan.totals,
                                  .record = biasRecords,
                                  .repeated = isRepeated(integrator_.step())});
        forceField_.addForces(stream_, plan);
        for (DeviceBias* bias : slowBiases_) bias->join(stream_);
        forceField_.joinForces(stream_);
        if (biasRunsOnHost_) {
            forceField_.joinTotals(stream_);
            replay_.release();  // the device works while the host does
        }
        for (DeviceBias* bias : fastBiases_) bias->join(stream_);
        sites_.spread(stream_, sites, plan.totals);
    }

    void addSlowForces(float weight) override {
        forceField_.addSlowForces(stream_, weight, false);
        sites_.spread(stream_, SiteChoice::all, false);
    }

    void setVelocities(std::span<const Float3> velocities) override { integrator_.setVelocities(stream_, velocities); }

    void move(const Move<double>& move) override {
        joinAside();
        integrator_.move(stream_, move);
    }

    void placeSites(SiteChoice sites) override { sites_.place(stream_, sites); }
    void couple(const CouplingPlan& plan) override {
        joinAside();
        if (plan.observes) closeTotals();
        coupleOn(stream_, plan);
    }

    void coupleAside(const CouplingPlan& plan) override {
        if (plan.observes) closeTotals();
        aside_.waitFor(stream_);
        coupleOn(aside_, plan);
        asideInUse_ = true;
        asideIsRepeatable_ = false;
    }

    void noteBiasDirections() override {
        for (DeviceBias* bias : constraining_) bias->noteDirections(stream_);
    }

    void constrainBias(const BiasConstraintPlan& asked, double perDisplacement) override {
        BiasConstraintPlan plan = asked;
        plan.repeated = isRepeated(integrator_.step() - 1);
        for (DeviceBias* bias : constraining_) {
            bias->constrain(stream_, plan, integrator_.velocitiesForBias(stream_, perDisplacement),
                            coupling_.view().measures.subspan(MeasureIndex::constraintVirial, 9));
        }
    }

    void keepStep() override {
        joinAside();
        kept_.value().keep(stream_);
    }

    void keepBiases() override {
        if (keptBiases_) keptBiases_->keep(stream_);
    }
    void returnToBiases() override {
        if (keptBiases_) keptBiases_->goBack(stream_);
    }

    void goBack(std::int64_t keptStep, const ListOutrun& outrun) override {
        joinAside();
        reports_.dropFrom(outrun.step);
        kept_.value().goBack(stream_);
        integrator_.setStep(stream_, keptStep);
        gpu::clear(stream_, atoms_.view().fault);
        gpu::clear(stream_, atoms_.view().totals);
        gpu::clear(stream_, coupling_.view().measures);
        repeatedThrough_ = outrun.step;
    }

    Configuration positionsAsTheyAre() override {
        joinAside();
        return {.box = gpu::toHost(stream_, coupling_.view().state)[0].box.as<double>(),
                .x = atoms_.positions(stream_)};
    }

    std::int64_t returnAfterBlowUp(std::int64_t keptStep, std::int64_t /*faultyStep*/) override {
        goBack(keptStep, ListOutrun(keptStep));
        return keptStep;
    }

    bool takeOutrun() override {
        const Fault fault = awaitFault();
        if (fault.outrun == 0 || fault.kind != FaultKind::none) return false;
        gpu::clear(stream_, atoms_.view().fault);
        return true;
    }

    void keepPoint() override { integrator_.keep(stream_); }
    void returnToPoint(bool velocitiesToo) override { integrator_.returnToKept(stream_, velocitiesToo); }

    bool movesSucceeded() override {
        const Fault fault = awaitFault();
        if (!fault.spoilsOnlyTheMove()) {
            check(fault);
            return true;
        }
        gpu::clear(stream_, atoms_.view().fault);
        return false;
    }

    void repeatable(const std::function<void()>& stages) override {
        if (!asideIsRepeatable_) joinAside();  // a graph cannot wait for work outside it
        replay_.run(stages);
        asideIsRepeatable_ = true;
    }
    std::optional<std::int64_t> replayedSteps() const override {
        return replay_.makesGraphs() ? std::optional(replay_.replayedRounds()) : std::nullopt;
    }

    void reportState() override {
        joinAside();
        reportPositions(DeviceReports::Vectors::stateX);
        reportVelocities(DeviceReports::Vectors::stateV);
        reports_.addCouplingState();
        reports_.addBiasStates(biases_);
    }

    void reportWholeStep() override {
        reportVelocities(DeviceReports::Vectors::stateV);
        reports_.addCouplingState();
    }

    void reportAtoms(const StepRequest& request) override {
        if (request.positions) reportPositions(DeviceReports::Vectors::x);
        if (request.velocities) reportVelocities(DeviceReports::Vectors::v);
        if (request.forces) {
            reports_.addVectors(DeviceReports::Vectors::f, [this](auto to) { atoms_.gatherForces(stream_, to); });
        }
        if (request.positions || request.velocities || request.forces) reports_.addBox();
    }

    void reportBiases() override { reports_.addBiasObservations(biases_); }
    void reportEnergies() override { reports_.addEnergies(asideInUse_ ? aside_ : stream_); }

    void sendReport(std::int64_t step) override {
        reports_.send(asideInUse_ ? aside_ : stream_, step, asideInUse_ ? closedFault_.span() : atoms_.view().fault);
    }

    void receiveReports(std::deque<StepReport>& to, bool wait) override {
        if (!wait) return reports_.receive(to, false);
        const Fault fault = awaitFault();
        reports_.receive(to, true);
        check(fault);
    }

private:
    void loadRest(const RunState& state) {
        repeatedThrough_.reset();
        coupling_.load(stream_, CouplingData<float>::from(system_.settings, state));
        for (DeviceBias* bias : biases_) bias->afterSearch(stream_);
    }

    /// A search makes all else anew.
    std::vector<KeptStep::Words> arraysOfState() {
        std::vector<KeptStep::Words> arrays = arraysOfBiases();
        const auto add = [&](const auto&... spans) { (arrays.push_back(spans.template viewAs<std::uint32_t>()), ...); };
        const AtomsView& atoms = atoms_.view();
        add(atoms.xq, atoms.slotOfAtom, atoms.cell, integrator_.velocities(), coupling_.view().state,
            coupling_.view().baths);
        if (!integrator_.growingMasses().empty()) add(integrator_.growingMasses());
        return arrays;
    }

    std::vector<KeptStep::Words> arraysOfBiases() const {
        std::vector<KeptStep::Words> arrays;
        for (DeviceBias* bias : biases_) {
            if (!bias->state().empty()) arrays.push_back(bias->state().viewAs<std::uint32_t>());
        }
        return arrays;
    }

    bool isRepeated(std::int64_t step) const { return repeatedThrough_ && step <= *repeatedThrough_; }

    void joinAside() {
        if (asideInUse_) stream_.waitFor(aside_);
        asideInUse_ = false;
    }

    /// As the coupling and the reports see the atoms.
    AtomsView withClosedTotals() {
        AtomsView atoms = atoms_.view();
        atoms.totals = closedTotals_.span();
        return atoms;
    }

    void closeTotals() {
        joinAside();
        forceField_.joinTotals(stream_);
        const AtomsView& atoms = atoms_.view();
        gpu::launch(stream_, gpu::items(atoms.totals.size()),
                    CloseTotals{atoms.totals, closedTotals_.span(), atoms.fault, closedFault_.span()});
    }

    void coupleOn(gpu::Stream& stream, CouplingPlan plan) {
        plan.step -= integrator_.step();
        integrator_.measure(stream, plan);
        coupling_.run(stream, plan);
        if (plan.changesAtoms()) integrator_.follow(stream, plan);
    }

    void reportPositions(DeviceReports::Vectors as) {
        reports_.addVectors(as, [this](auto to) { atoms_.gatherPositions(stream_, to); });
    }

    void reportVelocities(DeviceReports::Vectors as) {
        reports_.addVectors(as, [this](auto to) { integrator_.gatherVelocities(stream_, to); });
    }

    Fault awaitFault() {
        joinAside();
        gpu::download(stream_, atoms_.view().fault, fault_.span());
        stream_.synchronize();
        return fault_.span()[0];
    }

    void check(const Fault& fault) const {
        if (fault.outrun != 0 && (fault.kind == FaultKind::none || fault.step > fault.outrunStep))
            throw ListOutrun(fault.outrunStep);
        throwIfFaulty(system_, biases_, fault);
    }

    const System& system_;
    gpu::Stream stream_;
    gpu::Stream aside_;
    Atoms atoms_;
    gpu::DeviceBuffer<gpu::Sum> closedTotals_;
    gpu::DeviceBuffer<Fault> closedFault_;
    ForceField forceField_;
    DeviceCoupling coupling_;
    DeviceIntegrator integrator_;
    SiteList siteList_;
    DeviceSites sites_;
    std::vector<DeviceBias*> biases_, slowBiases_, fastBiases_, constraining_;
    DeviceReports reports_;
    gpu::PinnedBuffer<Fault> fault_;
    gpu::Replay replay_{stream_, stepsPerGraph};
    std::optional<KeptStep> kept_, keptBiases_;
    std::optional<std::int64_t> repeatedThrough_;  // the last step that the biases have already recorded
    bool biasRunsOnHost_ = false;
    bool asideInUse_ = false;
    bool asideIsRepeatable_ = false;
    gpu::DeviceBuffer<Float3> lentPositions_, lentVelocities_;
};

}  // namespace

std::unique_ptr<Stages> makeDeviceStages(gpu::Device& device, const System& system, const SimulationOptions& options) {
    return std::make_unique<DeviceStages>(device, system, options, Layout(system));
}

}  // namespace wavemd::md
