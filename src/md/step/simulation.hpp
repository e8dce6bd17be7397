#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "md/forces/force_field.hpp"
#include "md/model/energy_sample.hpp"
#include "md/model/run_state.hpp"

namespace wavemd::md {

class Bias;
class Crew;

struct SimulationOptions {
    Summation summation = Summation::floatAtomics;
    ForceOptions forces;
    std::vector<Bias*> biases;  // they must outlive the simulation
    bool inEnsemble = false;    // one of the members of -multidir
    Crew* crew = nullptr;       // the ranks that share the system, if there are several
};

/// What a step has to report.
struct StepRequest {
    bool energies = false;
    bool positions = false;
    bool velocities = false;
    bool forces = false;
    bool state = false;

    bool any() const { return energies || positions || velocities || forces || state; }
};

/// What GROMACS's files hold for a step: positions, box and state from before its update, and its forces and energies.
/// Atoms are in their original order, and each may be in any periodic image. What was not requested is empty.
struct StepReport {
    std::int64_t step = 0;
    Tensor box;
    std::vector<Float3> x, v, f;
    std::optional<EnergySample> energies;
    std::optional<RunState> state;
    double lambda = 0;                // the component `fep`
    std::optional<WalkHistory> walk;  // with the energies of a walk, after this step's move
};

/// One trial of steepest descent, or one line search of the other minimisers. Trial 0 evaluates the start and is always
/// accepted.
struct DescentTrial {
    enum class Outcome : std::uint8_t { continuing, converged, stepTooSmall };
    std::int64_t step = 0;
    bool accepted = false;
    Outcome outcome = Outcome::continuing;  // the caller watches nsteps
    std::int64_t evaluations = 0;           // of the forces, so far
    double stepSize = 0;                    // nm: the largest move of this trial
    EnergySample energies;
    double largestForce = 0;
    int atomOfLargestForce = 0;  // from 0
    double forceNorm = 0;        // the root mean square over the atoms
};

/// Positions and velocities that stay on their device, in the original order. They last until the next glimpse().
struct LentVectors {
    gpu::DeviceSpan<const Float3> x, v;
    float velocityFactor = 1;
};

/// What an exchange needs to know of the point from which the next step would start.
struct Glimpse {
    RunState state;  // without its vectors
    LentVectors vectors;
    double potential = 0;
    AlchemySample alchemy;  // without the slopes of masses and constraints
};

/// The structures on either side of a blow-up.
struct Wreck {
    std::int64_t soundStep = 0;
    Configuration sound, broken;
};

/// One system on one back end. Any call may throw an Error that names the step and the atoms at which a run failed.
class Simulation {
public:
    Simulation() = default;
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;
    virtual ~Simulation() = default;

    /// The step that advance() takes next.
    virtual std::int64_t step() const = 0;
    /// Pairs are searched at the first step and at multiples of this. A restart from such a step repeats exactly.
    virtual int searchInterval() const = 0;
    /// The searches that came before their time, since an atom had used up its Leeway.
    virtual std::int64_t earlySearches() const = 0;
    /// Lines for the log.
    virtual std::vector<std::string> describe() const = 0;
    /// The steps that have gone out as graphs; nothing on a back end that makes none.
    virtual std::optional<std::int64_t> replayedSteps() const = 0;

    /// Enqueues one step. The host waits only at a search, or if many reports are still on their way.
    virtual void advance(const StepRequest& request) = 0;
    /// The oldest report not yet taken, if it has arrived. A step with an empty request makes none.
    virtual std::optional<StepReport> takeReport() = 0;
    /// Waits until all steps so far are done and their reports have arrived.
    virtual void finish() = 0;

    /// After finish(): a bias has a new state.
    virtual void adoptBiases(std::optional<int> lambdaState) = 0;

    /// Waits, and gives the state from which step() would start. With restore(), it serves replica exchange: the
    /// simulation keeps its own lambda state.
    virtual RunState currentState() = 0;
    virtual void restore(const RunState& state) = 0;
    /// Waits. Steps may follow at once, with the same pair list. Nothing on a back end that has to use currentState()
    /// and evaluate().
    virtual std::optional<Glimpse> glimpse() = 0;
    /// Goes on from the state and vectors of another simulation's glimpse(), on the same device.
    virtual void restore(const RunState& state, const LentVectors& vectors) = 0;

    /// The potential energy and forces of these very positions, as of `step`: a new search, and no constraints, update
    /// or placing of virtual sites. It waits. Steps may follow only after restore(). `lambda` replaces an init-lambda
    /// that does not grow.
    virtual StepReport evaluate(std::int64_t step, std::span<const Float3> x, const Tensor& box,
                                std::optional<double> lambda) = 0;
    StepReport evaluate(std::int64_t step, std::span<const Float3> x, const Tensor& box) {
        return evaluate(step, x, box, {});
    }

    /// After a BlowUp at `step` in dynamics. It is the simulation's last use.
    virtual Wreck wreck(std::int64_t step) = 0;

    /// Makes the next trial of a minimiser, and waits.
    virtual DescentTrial descend() = 0;
    /// Positions, forces and energies of the last accepted trial.
    virtual StepReport lowestPoint() = 0;
};

// `system` must outlive the simulation. Without `restart`, the run starts from the system's own configuration, which
// is constrained and freed of centre-of-mass motion unless the settings say `continuation`.
std::unique_ptr<Simulation> makeDeviceSimulation(gpu::Device& device, const System& system,
                                                 const SimulationOptions& options, const RunState* restart = nullptr);
std::unique_ptr<Simulation> makeReferenceSimulation(const System& system, const SimulationOptions& options,
                                                    const RunState* restart = nullptr);
/// Without a device, on the reference back end.
inline std::unique_ptr<Simulation> makeSimulation(gpu::Device* device, const System& system,
                                                  const SimulationOptions& options, const RunState* restart = nullptr) {
    if (device == nullptr && options.crew != nullptr)
        throw Error("The reference back end runs on one rank. Start one, or use -backend cpu.");
    return device != nullptr ? makeDeviceSimulation(*device, system, options, restart)
                             : makeReferenceSimulation(system, options, restart);
}

/// GROMACS has two forms of md-vv, with checkpoints and energy files that differ. This says whether it takes the older
/// one, whose states hold whole-step velocities. With Parrinello-Rahman it has only the other.
bool hasWholeStepForm(const System& system, bool inEnsemble);

/// The system's sizes and combinations of integrator, constraints and coupling that wavemd lacks, each by its .mdp
/// names.
std::vector<std::string> unsupportedDynamics(const System& system);

}  // namespace wavemd::md
