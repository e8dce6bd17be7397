#include <fmt/core.h>

#include "base/error.hpp"
#include "run/run.hpp"

namespace wavemd::run {
namespace {

/// A slice is one trial. As in GROMACS, the time of a step is its number.
class Minimisation final : public Run {
public:
    Minimisation(Job job, const RunContext& context) : Run(std::move(job), context) {}

    void advance() override {
        // Signals are only caught if other members of a -multidir run are dynamics.
        if (frontend().stopRequests() > 0)
            throw Error(fmt::format("The {} signal ended the minimisation.", frontend().stopName()));
        if (options().verbose && !isSteepest()) {
            frontend().tell(fmt::format("Step {}, Epot={:12.6e}, Fnorm={:9.3e}, Fmax={:9.3e} (atom {})\n", trial_.step,
                                        trial_.energies.potential, trial_.forceNorm, trial_.largestForce,
                                        trial_.atomOfLargestForce + 1));
        } else if (options().verbose) {
            frontend().tell(fmt::format("Step={:5}, Dmax= {:6.1e} nm, Epot= {:12.5e} Fmax= {:11.5e}, atom= {}{}",
                                        trial_.step, trial_.stepSize, trial_.energies.potential, trial_.largestForce,
                                        trial_.atomOfLargestForce + 1, trial_.accepted ? '\n' : '\r'));
        }
        if (trial_.step > 0 && fallsOn(trial_.step, options().guardInterval)) {
            const md::StepReport lowest = simulation().lowestPoint();
            log(context().guard.check(job(), trial_.step, lowest.x, lowest.box));
        }
        if (trial_.accepted) accept();
        if (trial_.outcome != md::DescentTrial::Outcome::continuing || trial_.step >= job().lastStep) return conclude();
        trial_ = simulation().descend();
    }

private:
    bool isSteepest() const { return job().settings().integrator == md::Integrator::steepestDescent; }

    void begin() override { trial_ = simulation().descend(); }

    void announce() override {
        const std::int64_t steps = job().lastStep == endless ? -1 : job().lastStep;
        say(io::descentOpeningText(job().settings().integrator, job().settings().minimisation.forceTolerance, steps));
        if (isSteepest()) return;
        say(fmt::format("   F-max             = {:12.5e} on atom {}\n   F-Norm            = {:12.5e}\n\n",
                        trial_.largestForce, trial_.atomOfLargestForce + 1, trial_.forceNorm));
    }

    /// Steepest descent logs each accepted trial, and its trajectory's intervals count those.
    void accept() {
        best_ = trial_;
        const Due byCount = dueAt(isSteepest() ? ++accepted_ : trial_.step, job().settings().output);
        const bool always = isSteepest() || trial_.step == 0;
        const Due due{.energyFrame = always || byCount.energyFrame,
                      .log = always || byCount.log,
                      .positions = byCount.positions,
                      .forces = byCount.forces,
                      .blocks = isSteepest() ? byCount.blocks : std::nullopt};
        written_ = due;
        const md::StepRequest request = requestFor(due, job(), options());
        md::StepReport report = request.positions || request.forces ? simulation().lowestPoint() : md::StepReport{};
        report.energies = trial_.energies;
        writeAt(trial_.step, due, std::move(report));
    }

    void writeAt(std::int64_t step, const Due& due, md::StepReport report) {
        report.step = step;
        std::vector<StepRecord> records;
        records.push_back({due, std::move(report), static_cast<double>(step)});
        write(std::move(records));
    }

    io::DescentEnd ending() const {
        if (trial_.outcome == md::DescentTrial::Outcome::converged) return io::DescentEnd::converged;
        return trial_.step >= job().lastStep ? io::DescentEnd::outOfSteps : io::DescentEnd::stepTooSmall;
    }

    void conclude() {
        const std::int64_t trials = isSteepest() ? trial_.step + 1 : best_.step;
        md::StepReport lowest = simulation().lowestPoint();
        lowest.v.clear();
        const bool forces = job().settings().output.forceInterval != 0;
        const Due rest{.energyFrame = !written_.energyFrame,
                       .log = !written_.log,
                       .positions = !written_.positions,
                       .forces = forces && !written_.forces};
        writeAt(trials, isSteepest() ? Due{.positions = true, .forces = forces} : rest, lowest);
        if (options().finalStructure) drainedRecorder().writeStructure(std::move(lowest), 0);
        say(io::descentSummaryText({job().settings().integrator, ending(), job().settings().minimisation.forceTolerance,
                                    trials, best_.energies.potential, best_.largestForce, best_.atomOfLargestForce,
                                    best_.forceNorm, trial_.evaluations}));
        end(true, 0);
    }

    md::DescentTrial trial_;  // made, but not yet written
    md::DescentTrial best_;
    Due written_;  // of that
    std::int64_t accepted_ = 0;
};

}  // namespace

std::unique_ptr<Run> makeMinimisation(Job job, const RunContext& context) {
    return std::make_unique<Minimisation>(std::move(job), context);
}

}  // namespace wavemd::run
