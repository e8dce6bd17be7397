#include "run/dynamics_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace wavemd::run {

DynamicsRun::DynamicsRun(Job job, const RunContext& context)
    : Run(std::move(job), context),
      lastStep_(this->job().lastStep),
      stopStep_(lastStep_),
      firstTimedStep_(this->job().firstStep) {
    const std::int64_t steps = stopStep_ == endless ? endless : stopStep_ - firstTimedStep_;
    if (options().resetHalfway && steps != endless) resetStep_ = firstTimedStep_ + steps / 2;
    if (options().resetStep >= 0 && options().resetStep < steps) resetStep_ = firstTimedStep_ + options().resetStep;
    frontend().listenForStops();
}

void DynamicsRun::begin() {
    awaited_.clear();
    learnsAfter_.reset();
    sinceCheckpoint_ = timer_ = {};
    showProgress_ = frontend().progressOf(job());
    takeStep(job().firstStep);
}

void DynamicsRun::announce() {
    if (!options().directories.empty() || options().quiet) return;
    const std::int64_t last = job().lastStep;
    frontend().tell(fmt::format(
        "starting mdrun '{}'\n{}{}.\n", job().topology().title,
        last == endless ? "Endless steps" : fmt::format("{} steps, {:.1f} ps", last, job().settings().timeAt(last)),
        job().firstStep == 0 ? "" : fmt::format(" (continuing from step {})", job().firstStep)));
}

bool DynamicsRun::paused() const {
    return simulation().step() == pauseStep_ && (!endsBefore(simulation().step()) || isDueToLearn());
}

void DynamicsRun::catchUp() {
    simulation().finish();
    modules().flush();
    collect();
}

Interruption DynamicsRun::wantedInterruption() const {
    const double minutes = options().checkpointMinutes;
    return {.signals = frontend().stopRequests(),
            .outOfTime = context().outOfTime(),
            .checkpoint = minutes >= 0 && sinceCheckpoint_.wallSeconds() >= 60 * minutes,
            .finished = std::ranges::any_of(modules(), &modules::Module::wantsToStop)};
}

void DynamicsRun::interrupt(const Interruption& interruption) {
    const std::int64_t step = simulation().step();
    if (step >= stopStep_) return;
    if (interruption.finished) {
        say(fmt::format("\nStep {}: PLUMED has asked the run to end\n\n", step));
        stopStep_ = lastStep_ = step;
    } else if (interruption.signals > 0) {
        say(fmt::format("\nReceived the {}{} signal, stopping within {} steps\n\n",
                        interruption.signals > 1 ? "second " : "", frontend().stopName(),
                        interruption.signals > 1 ? 1 : simulation().searchInterval()));
        stopSignals_ = interruption.signals;
        stopStep_ = step;
    } else if (interruption.outOfTime) {
        say(fmt::format("\nStep {}: {}\n\n", step, context().outOfTimeText()));
        stopStep_ = step;
    } else if (interruption.checkpoint) {
        checkpointStep_ = step;
        sinceCheckpoint_ = {};
    }
}

Due DynamicsRun::plan(std::int64_t step) const {
    Due due = dueAt(step, job().settings().output);
    due.log |= step == job().firstStep && !job().restart;
    // The first step has nothing to save, and md-vv may hold whole-step velocities there, which no checkpoint can.
    due.checkpoint = step == checkpointStep_ && step != job().firstStep;
    if (step == stopStep_) {
        const bool complete = step == lastStep_;
        due.log = due.energyFrame = true;
        due.structure = complete && options().finalStructure;
        due.checkpoint = (!complete || due.structure) && options().checkpointMinutes >= 0 && step != job().firstStep;
    }
    return due;
}

void DynamicsRun::takeStep(std::int64_t step) {
    const Due due = plan(step);
    md::StepRequest request = requestFor(due, job(), options());
    request.energies |= step + 1 == pauseStep_ && job().settings().alchemy.perturbs();
    const bool learns = modules().learner() != nullptr && modules().learner()->learnsAfter(step);
    request.energies |= learns && job().settings().alchemy.steered;
    const int guardInterval = options().guardInterval;
    if (guardInterval > 0 && step != job().firstStep && (due.checkpoint || fallsOn(step, guardInterval))) {
        catchUp();
        const md::RunState state = simulation().currentState();
        log(context().guard.check(job(), state.step, state.configuration.x, state.configuration.box));
    }
    // Frames that come in quick succession must not pile up until the slice ends.
    constexpr std::size_t mostAwaited = 4;
    if (request.any() && awaited_.size() >= mostAwaited) collect();
    simulation().advance(request);
    if (request.any()) awaited_.push_back({step, due});
    if (learns) learnsAfter_ = step;
}

StepRecord* DynamicsRun::recordAwaitingLesson() {
    return !arrived_.empty() && arrived_.back().report.step == learnsAfter_ ? &arrived_.back() : nullptr;
}

modules::Offers DynamicsRun::offer() {
    simulation().finish();
    takeArrivedReports();
    const StepRecord* record = recordAwaitingLesson();
    return modules().learner()->offer(learnsAfter_.value(), record != nullptr ? record->report.energies : std::nullopt);
}

void DynamicsRun::learn(const modules::Offers& sums) {
    modules::Lesson lesson = modules().learner()->learn(learnsAfter_.value(), sums);
    if (StepRecord* record = recordAwaitingLesson()) record->blocks = std::move(lesson.blocks);
    learnsAfter_.reset();
    if (lesson.changesBias) simulation().adoptBiases(lesson.lambdaState);
    if (lesson.log.empty()) return;
    collect();
    log(std::move(lesson.log));
}

void DynamicsRun::advance() {
    if (isDueToLearn()) learn(offer());
    std::int64_t step = simulation().step();
    if (step > stopStep_) return conclude();
    const int searchInterval = simulation().searchInterval();
    resetTimingIfDue(step);
    showProgress_(step);
    if (!pauseStep_ && fallsOn(step, searchInterval)) interrupt(wantedInterruption());

    const std::int64_t end = std::min({nextMultiple(step, searchInterval),
                                       nextMultiple(step, options().verbose ? options().progressInterval : 0),
                                       resetStep_, pauseStep_.value_or(endless)});
    for (; step < end && step <= stopStep_ && !isDueToLearn(); ++step) {
        const bool urgent =
            frontend().stopRequests() > 1 || std::ranges::any_of(modules(), &modules::Module::wantsToStop);
        if (urgent && !pauseStep_) interrupt(wantedInterruption());
        takeStep(step);
    }
    collect();
}

void DynamicsRun::takeArrivedReports() {
    while (std::optional<md::StepReport> report = simulation().takeReport()) {
        if (report->step != awaited_.front().step) return;  // a report before this one has failed
        StepRecord& step = arrived_.emplace_back(StepRecord{awaited_.front().due, std::move(*report)});
        awaited_.pop_front();
        step.time = job().settings().timeAt(step.report.step);
        if (step.report.energies) constraintSlope_ = step.report.energies->alchemy.linearSlopes[md::Lambda::bonded];
        if (step.due.structure) {
            finalStructure_ = {
                .step = step.report.step, .box = step.report.box, .x = step.report.x, .v = step.report.v};
        }
        if (step.report.state) {
            modules().flush();
            step.earlierRecords = modules().takeRecords(step.report.step);
        }
    }
}

void DynamicsRun::collect() {
    takeArrivedReports();
    std::vector<StepRecord> ready = std::exchange(arrived_, {});
    if (!ready.empty() && ready.back().report.step == learnsAfter_) {
        arrived_.push_back(std::move(ready.back()));
        ready.pop_back();
    }
    // A checkpoint that is still on its way has to find the modules' files as they were before its step.
    const bool recordsMayGo = std::ranges::none_of(awaited_, &Due::checkpoint, &Awaited::due) &&
                              std::ranges::none_of(arrived_, &Due::checkpoint, &StepRecord::due);
    write(std::move(ready), recordsMayGo ? modules().takeRecords() : modules::Records{});
}

/// The frames before a blow-up show its cause. A checkpoint so close to it is not wanted.
void DynamicsRun::salvage() {
    try {
        takeArrivedReports();
    } catch (const Error&) {
        awaited_.clear();  // the reports from the fault on
    }
    for (StepRecord& step : arrived_) step.due.checkpoint = false;
    write(std::exchange(arrived_, {}));
}

void DynamicsRun::resetTimingIfDue(std::int64_t step) {
    const bool halfOfTimeUsed =
        options().resetHalfway && firstTimedStep_ == job().firstStep && context().hasUsedOfTime(0.5);
    if (step < resetStep_ && !halfOfTimeUsed) return;
    catchUp();
    say(fmt::format("\nstep {}: resetting all time and cycle counters\n\n", step));
    resetStep_ = endless;
    firstTimedStep_ = step;
    context().restartKernelTiming();
    timer_ = {};
}

void DynamicsRun::conclude() {
    catchUp();
    showProgress_(stopStep_);
    Recorder& recorder = drainedRecorder();
    recorder.log(recorder.statisticsText() + epilogue_);
    if (const std::int64_t early = simulation().earlySearches(); early > 0)
        recorder.log(fmt::format("\nPair searches that came early, for atoms that outran the list: {}\n", early));
    if (const std::optional<std::int64_t> replayed = simulation().replayedSteps()) {
        const auto steps = static_cast<double>(stopStep_ + 1 - job().firstStep);
        recorder.log(
            fmt::format("\nSteps replayed as graphs: {:.1f}%\n", 100 * static_cast<double>(*replayed) / steps));
    }
    if (!finalStructure_.x.empty())
        recorder.writeStructure(std::move(finalStructure_), job().settings().timeAt(stopStep_));
    end(stopStep_ == lastStep_, stopSignals_,
        io::Timing{timer_.coreSeconds(), timer_.wallSeconds(), stopStep_ + 1 - firstTimedStep_,
                   job().settings().timeStep, job().topology().atomCount()});
}

std::unique_ptr<Run> makeDynamics(Job job, const RunContext& context) {
    return std::make_unique<DynamicsRun>(std::move(job), context);
}

}  // namespace wavemd::run
