#pragma once

#include <deque>
#include <exception>
#include <functional>

#include "md/bias/bias.hpp"
#include "md/step/simulation.hpp"
#include "md/update/integration/move.hpp"
#include "md/update/vsites/device_sites.hpp"

namespace wavemd::md {

/// Thrown by a stage that hears that the move of `step` took an atom beyond its Leeway. All later steps are void.
struct ListOutrun : std::exception {
    explicit ListOutrun(std::int64_t lastValid) : step(lastValid) {}
    std::int64_t step;
};

/// The stages of a step on one back end. The Stepper and the Descent put them in order.
class Stages {
public:
    Stages() = default;
    Stages(const Stages&) = delete;
    Stages& operator=(const Stages&) = delete;
    virtual ~Stages() = default;

    virtual int searchInterval() const = 0;
    virtual std::vector<std::string> describe() const = 0;
    virtual const SiteList& sites() const = 0;

    /// Velocities may be empty, for zeros. The biases keep their state.
    virtual void load(const RunState& state) = 0;
    /// Waits, and throws if anything has failed.
    virtual void search() = 0;
    /// Those of the force field and of the biases, moved from the virtual sites to their atoms.
    virtual void addForces(const ForcePlan& plan, bool biasRecords, SiteChoice sites) = 0;
    /// Follows addForces() with ForcePlan::keepsSlow.
    virtual void addSlowForces(float weight) = 0;
    virtual void setVelocities(std::span<const Float3> velocities) = 0;
    virtual void move(const Move<double>& move) = 0;
    virtual void placeSites(SiteChoice sites) = 0;
    /// Sums over the atoms, decides, and applies the decisions to the atoms. To observe ends the totals of the forces.
    virtual void couple(const CouplingPlan& plan) = 0;
    /// The same for a plan that changes no atom, beside the stages up to the next move().
    virtual void coupleAside(const CouplingPlan& plan) { couple(plan); }

    // For the biases that constrain.
    virtual void noteBiasDirections() = 0;
    virtual void constrainBias(const BiasConstraintPlan& plan, double perDisplacement) = 0;

    // For a back end with a pair list.
    /// Whether takeOutrun() must follow each step.
    virtual bool waitsForEachMove() const { return false; }
    /// Keeps all that a step with a search starts from.
    virtual void keepStep() {}
    /// Returns to that, and drops the reports from the step of the outrun on.
    virtual void goBack(std::int64_t /*keptStep*/, const ListOutrun& /*outrun*/) {}
    /// A second copy of the biases' states alone.
    virtual void keepBiases() {}
    virtual void returnToBiases() {}
    /// Waits, and returns whether the last move took an atom beyond its Leeway, which is then forgotten.
    virtual bool takeOutrun() { return false; }

    /// The positions and the box, whatever has failed.
    virtual Configuration positionsAsTheyAre() = 0;
    /// Returns to sound positions, from keepStep() or later, and gives their step.
    virtual std::int64_t returnAfterBlowUp(std::int64_t keptStep, std::int64_t faultyStep) = 0;

    /// Keeps the positions and velocities, to go back to.
    virtual void keepPoint() = 0;
    virtual void returnToPoint(bool velocitiesToo) = 0;
    /// Waits, and returns whether all moves and bonds since the last call were possible. A failure is forgotten.
    virtual bool movesSucceeded() = 0;

    /// The work that `stages` enqueues comes round again and again, so a back end may replay it.
    virtual void repeatable(const std::function<void()>& stages) { stages(); }
    virtual std::optional<std::int64_t> replayedSteps() const { return std::nullopt; }

    // A report is put together over a step and then sent.
    virtual void reportState() = 0;
    /// Replaces the velocities and the coupling in that state with the present ones.
    virtual void reportWholeStep() = 0;
    virtual void reportAtoms(const StepRequest& request) = 0;
    /// What the biases have observed in addForces(). It goes with the energies.
    virtual void reportBiases() = 0;
    /// After a plan that observes.
    virtual void reportEnergies() = 0;
    virtual void sendReport(std::int64_t step) = 0;
    /// Appends the reports that have arrived; with `wait`, all that were sent. Throws if anything failed before one.
    virtual void receiveReports(std::deque<StepReport>& to, bool wait) = 0;

    // For exchanges that stay on the device.
    virtual bool canLend() const { return false; }
    /// After addForces(): the report gets the energies and the state without its vectors, and the forces are dropped.
    virtual LentVectors reportGlimpse() { return {}; }
    virtual void loadLent(const RunState& /*state*/, const LentVectors& /*vectors*/) {}
};

inline ForceOptions forceOptionsFor(const System& system, ForceOptions options) {
    options.everyStepSearches = options.everyStepSearches || system.settings.minimises();
    return options;
}

std::unique_ptr<Stages> makeSplitStages(gpu::Device& device, const System& system, const SimulationOptions& options);
std::unique_ptr<Stages> makeDeviceStages(gpu::Device& device, const System& system, const SimulationOptions& options);
std::unique_ptr<Stages> makeReferenceStages(const System& system, const SimulationOptions& options);

}  // namespace wavemd::md
