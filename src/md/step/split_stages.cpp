#include "md/domain/crew.hpp"
#include "md/step/faults.hpp"
#include "md/step/stages.hpp"

namespace wavemd::md {
namespace {

/// The stages of rank 0, which has the whole crew do each. It waits for every move, so no step is ever taken again.
class SplitStages final : public Stages {
public:
    SplitStages(gpu::Device& device, const System& system, const SimulationOptions& options)
        : system_(system),
          crew_(*options.crew),
          sites_(SiteList::of(system.topology)),
          domain_(crew_.start(device, system, options.summation, forceOptionsFor(system, options.forces),
                              options.biases)) {}
    SplitStages(const SplitStages&) = delete;
    SplitStages& operator=(const SplitStages&) = delete;
    ~SplitStages() override { crew_.stop(); }

    int searchInterval() const override { return domain_.searchInterval(); }
    std::vector<std::string> describe() const override { return domain_.describe(); }
    const SiteList& sites() const override { return sites_; }
    bool waitsForEachMove() const override { return true; }

    void load(const RunState& state) override { crew_.call<&Domain::load>(state); }
    void search() override { check(crew_.call<&Domain::search>()); }
    void addForces(const ForcePlan& plan, bool biasRecords, SiteChoice sites) override {
        crew_.postpone<&Domain::addForces>(plan, biasRecords, sites);
    }
    void addSlowForces(float weight) override { crew_.postpone<&Domain::addSlowForces>(weight); }
    void setVelocities(std::span<const Float3> velocities) override {
        crew_.call<&Domain::setVelocities>(std::vector(velocities.begin(), velocities.end()));
    }
    void move(const Move<double>& move) override { crew_.postpone<&Domain::move>(move); }
    void placeSites(SiteChoice sites) override {
        if (!sites_.sites.empty()) crew_.postpone<&Domain::placeSites>(sites);
    }
    void couple(const CouplingPlan& plan) override { crew_.postpone<&Domain::couple>(plan); }
    void noteBiasDirections() override { crew_.call<&Domain::noteBiasDirections>(); }
    void constrainBias(const BiasConstraintPlan& plan, double perDisplacement) override {
        crew_.call<&Domain::constrainBias>(plan, perDisplacement);
    }
    void keepStep() override { crew_.postpone<&Domain::keepStep>(); }
    Configuration positionsAsTheyAre() override {
        return {.box = crew_.catchUp().coupling().state.box.as<double>(), .x = gather(Domain::Vectors::positions)};
    }
    std::int64_t returnAfterBlowUp(std::int64_t keptStep, std::int64_t /*faultyStep*/) override {
        crew_.call<&Domain::returnToKeptStep>();
        return keptStep;
    }
    void keepPoint() override { crew_.call<&Domain::keepPoint>(); }
    void returnToPoint(bool velocitiesToo) override { crew_.call<&Domain::returnToPoint>(velocitiesToo); }

    bool takeOutrun() override {
        const Fault fault = crew_.call<&Domain::takeFault>();
        check(fault);
        return fault.outrun != 0;
    }

    bool movesSucceeded() override {
        const Fault fault = crew_.call<&Domain::takeFault>();
        if (!fault.spoilsOnlyTheMove()) check(fault);
        return fault.kind == FaultKind::none;
    }

    void reportState() override {
        RunState& state = open_.state.emplace();
        state.configuration.x = gather(Domain::Vectors::positions);
        state.biases = crew_.catchUp().biasStates();
        reportWholeStep();
    }

    void reportWholeStep() override {
        RunState& state = open_.state.value();
        RunState fresh;
        fresh.configuration.x = std::move(state.configuration.x);
        fresh.configuration.v = gather(Domain::Vectors::velocities);
        fresh.biases = std::move(state.biases);
        state = std::move(fresh);
        crew_.catchUp().coupling().saveTo(state, system_.settings);
        open_.box = state.configuration.box;
    }

    void reportAtoms(const StepRequest& request) override {
        if (request.positions) open_.x = gather(Domain::Vectors::positions);
        if (request.velocities) open_.v = gather(Domain::Vectors::velocities);
        if (request.forces) open_.f = gather(Domain::Vectors::forces);
        open_.box = crew_.catchUp().coupling().state.box.as<double>();
    }

    void reportBiases() override {}
    void reportEnergies() override { open_.energies = crew_.catchUp().energies(); }

    void sendReport(std::int64_t step) override {
        open_.step = step;
        sent_.push_back(std::exchange(open_, {}));
    }

    void receiveReports(std::deque<StepReport>& to, bool wait) override {
        if (wait) takeOutrun();
        std::ranges::move(std::exchange(sent_, {}), std::back_inserter(to));
    }

private:
    std::vector<Float3> gather(Domain::Vectors which) { return crew_.call<&Domain::gather>(which); }
    void check(const Fault& fault) const { throwIfFaulty(system_, domain_.biases(), fault); }

    const System& system_;
    Crew& crew_;
    SiteList sites_;
    const Domain& domain_;
    StepReport open_;
    std::vector<StepReport> sent_;
};

}  // namespace

std::unique_ptr<Stages> makeSplitStages(gpu::Device& device, const System& system, const SimulationOptions& options) {
    return std::make_unique<SplitStages>(device, system, options);
}

}  // namespace wavemd::md
