#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "md/reference/forces/reference_forces.hpp"
#include "md/reference/reference_atoms.hpp"
#include "md/step/faults.hpp"
#include "md/step/stages.hpp"

namespace wavemd::md {
namespace {

std::vector<Float3> inFloat(const std::vector<Double3>& vectors) {
    std::vector<Float3> result;
    result.reserve(vectors.size());
    for (const Double3& vector : vectors) result.push_back(vector.as<float>());
    return result;
}

struct JoinedBias {
    ReferenceBias* form;
    std::optional<EnergyTerm> term;
    bool constrains, slow;
};

class ReferenceStages final : public Stages {
public:
    ReferenceStages(const System& system, const SimulationOptions& options)
        : system_(system),
          // There is no list, but a run still stops and saves at these steps.
          searchInterval_(std::max(1, options.forces.searchInterval > 0 ? options.forces.searchInterval
                                                                        : system.settings.pairList.interval)),
          forces_(system),
          atoms_(system) {
        for (Bias* bias : options.biases) {
            biases_.push_back({&bias->onReference(), bias->energyTerm(), bias->constrains(),
                               bias->isSlow(system.settings.multipleSteps)});
        }
    }

    int searchInterval() const override { return searchInterval_; }
    const SiteList& sites() const override { return atoms_.sites; }

    std::vector<std::string> describe() const override {
        return {"Reference: double precision, pairs found anew at every step, and constraints solved to rounding"};
    }

    void load(const RunState& state) override { atoms_.load(state); }

    void search() override {
        check();
        atoms_.wrap();
    }

    void addForces(const ForcePlan& plan, bool biasRecords, SiteChoice /*sites*/) override {
        if (atoms_.fault.kind == FaultKind::none) {
            soundX_ = atoms_.x;
            soundV_ = atoms_.v;
        }
        check();
        const AlchemySettings& alchemy = system_.settings.alchemy;
        if (alchemy.rate != 0) atoms_.lambdas = alchemy.lambdasAt(atoms_.step, alchemy.state);
        ForceResult result = forceFieldForces();
        if (const std::optional<Int2> bond = result.overstretched)
            atoms_.fault = {FaultKind::overstretched, {bond->x, bond->y}, {}, atoms_.step};
        if (system_.settings.multipleSteps.factor > 1)
            slow_ = forces_.slowForces(atoms_.x, atoms_.coupling.state.box, atoms_.lambdas);
        BiasPlan biasPlan{
            .totals = plan.totals, .record = biasRecords, .restraintLambda = atoms_.lambdas[Lambda::restraint]};
        for (const JoinedBias& bias : biases_) {
            biasPlan.soFar = {result.potential(), result.virial};
            const std::vector<Double3> before = bias.slow ? result.forces : std::vector<Double3>{};
            const BiasTotals totals =
                bias.form->addForces(atoms_.step, biasPlan, atoms_.box(), atoms_.x, result.forces);
            for (std::size_t atom = 0; atom < before.size(); ++atom) slow_[atom] += result.forces[atom] - before[atom];
            if (bias.term) result.energy(*bias.term) += totals.energy;
            if (bias.term && totals.nextEnergy != 0)
                result.energies.at(static_cast<int>(*bias.term) + 1) += totals.nextEnergy;
            result.virial += totals.virial;
            result.alchemy.linearSlopes[Lambda::restraint] += totals.slope;
        }
        atoms_.f = std::move(result.forces);
        atoms_.totals.assign(result.energies.begin(), result.energies.end());
        atoms_.totals.resize(TotalIndex::groupPair(0, {}));
        for (const Lambda which : allLambdas) {
            atoms_.totals[TotalIndex::curvedSlope(which)] = result.alchemy.curvedSlopes[which];
            atoms_.totals[TotalIndex::linearSlope(which)] = result.alchemy.linearSlopes[which];
        }
        for (const auto& pair : result.groupPairEnergies) std::ranges::copy(pair, std::back_inserter(atoms_.totals));
        std::ranges::copy(result.alchemy.curvedDifferences, std::back_inserter(atoms_.totals));
        atoms_.addForceVirial(result.virial);
        addToForces(plan.slowWeight - 1);
        atoms_.spreadSites();
    }

    void addSlowForces(float weight) override {
        const std::vector<double> totals = atoms_.totals;
        addToForces(weight);
        atoms_.spreadSites();
        atoms_.totals = totals;
    }

    void setVelocities(std::span<const Float3> velocities) override { atoms_.setVelocities(velocities); }

    void move(const Move<double>& move) override { atoms_.move(move); }
    void placeSites(SiteChoice /*sites*/) override { atoms_.placeSites(); }
    void couple(const CouplingPlan& plan) override { atoms_.couple(plan); }

    void noteBiasDirections() override {
        for (const JoinedBias& bias : biases_) {
            if (bias.constrains) bias.form->noteDirections(atoms_.step, atoms_.box(), atoms_.x);
        }
    }

    void constrainBias(const BiasConstraintPlan& plan, double perDisplacement) override {
        const std::span<Double3> v = perDisplacement == 0 ? std::span<Double3>{} : atoms_.v;
        for (const JoinedBias& bias : biases_) {
            if (!bias.constrains) continue;
            const Tensor virial = bias.form->constrain(plan, atoms_.box(), atoms_.x, v, perDisplacement);
            if (plan.totals) atoms_.addConstraintVirial(virial);
        }
    }

    Configuration positionsAsTheyAre() override { return {.box = atoms_.coupling.state.box, .x = inFloat(atoms_.x)}; }

    std::int64_t returnAfterBlowUp(std::int64_t /*keptStep*/, std::int64_t faultyStep) override {
        atoms_.x = soundX_;
        atoms_.v = soundV_;
        atoms_.fault = {};
        return faultyStep;
    }

    void keepPoint() override {
        keptX_ = atoms_.x;
        keptV_ = atoms_.v;
    }

    void returnToPoint(bool velocitiesToo) override {
        atoms_.x = keptX_;
        if (velocitiesToo) atoms_.v = keptV_;
    }

    bool movesSucceeded() override { return std::exchange(atoms_.fault, {}).kind == FaultKind::none; }

    void reportState() override {
        RunState& state = open_.state.emplace();
        state.configuration.x = inFloat(atoms_.x);
        state.configuration.v = inFloat(atoms_.v);
        for (const JoinedBias& bias : biases_) state.biases.push_back(bias.form->state());
        atoms_.coupling.saveTo(state, system_.settings);
    }

    void reportWholeStep() override {
        const RunState earlier = std::move(open_.state).value();
        reportState();
        open_.state->configuration.x = earlier.configuration.x;
        open_.state->biases = earlier.biases;
    }

    void reportAtoms(const StepRequest& request) override {
        if (request.positions) open_.x = inFloat(atoms_.x);
        if (request.velocities) open_.v = inFloat(atoms_.v);
        if (request.forces) open_.f = inFloat(atoms_.f);
        open_.box = atoms_.coupling.state.box;
    }

    void reportBiases() override {}

    void reportEnergies() override {
        open_.energies = atoms_.coupling.sample(system_.settings, atoms_.totals, atoms_.constraints.measuredCount);
        for (const JoinedBias& bias : biases_) open_.energies->biases.push_back(bias.form->observed());
    }

    void sendReport(std::int64_t step) override {
        check();
        open_.step = step;
        sent_.push_back(std::exchange(open_, {}));
    }

    void receiveReports(std::deque<StepReport>& to, bool wait) override {
        std::ranges::move(std::exchange(sent_, {}), std::back_inserter(to));
        if (wait) check();
    }

private:
    void addToForces(double slowWeight) {
        for (std::size_t atom = 0; atom < slow_.size(); ++atom) atoms_.f[atom] += slow_[atom] * slowWeight;
    }

    ForceResult forceFieldForces() const {
        const double time = system_.settings.timeAt(atoms_.step);
        try {
            return forces_.compute(atoms_.x, atoms_.coupling.state.box, time, ForceParts::all(), atoms_.lambdas);
        } catch (const Error& error) {
            throw Error(fmt::format("At step {}: {}", atoms_.step, error.what()));
        }
    }

    void check() const { throwIfFaulty(system_, {}, atoms_.fault); }

    const System& system_;
    int searchInterval_;
    ReferenceForces forces_;
    ReferenceAtoms atoms_;
    std::vector<JoinedBias> biases_;
    std::vector<Double3> keptX_, keptV_, soundX_, soundV_, slow_;
    StepReport open_;
    std::vector<StepReport> sent_;
};

}  // namespace

std::unique_ptr<Stages> makeReferenceStages(const System& system, const SimulationOptions& options) {
    return std::make_unique<ReferenceStages>(system, options);
}

}  // namespace wavemd::md
