#include "run/run.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/failure.hpp"
#include "gpu/kernels.hpp"
#include "md/domain/crew.hpp"
#include "run/log_opening.hpp"
#include "run/wreckage.hpp"

namespace wavemd::run {
namespace {

constexpr double usableShareOfMaxh = 0.99;  // as in GROMACS; the rest is for the last checkpoint

std::size_t bytesHeldBy(const md::StepReport& report) {
    const std::size_t inState = report.state ? 2 * report.state->configuration.x.size() : 0;
    return sizeof(Float3) * (report.x.size() + report.v.size() + report.f.size() + inState);
}

}  // namespace

bool RunContext::hasUsedOfTime(double share) const {
    return options.mostHours > 0 && sinceLaunch.wallSeconds() > share * 3600 * usableShareOfMaxh * options.mostHours;
}

std::string RunContext::outOfTimeText() const {
    return fmt::format("Run time exceeded {:.3f} hours, stopping", usableShareOfMaxh * options.mostHours);
}

void RunContext::restartKernelTiming() const {
    if (options.kernelTimes && backend.device) gpu::startKernelTiming(*backend.device);
}

Run::Run(Job job, const RunContext& context)
    : job_(std::move(job)), context_(context), outputs_(job_, context.options.backups, context.frontend.tell) {}

Run::~Run() { release(); }

std::unique_ptr<modules::Assembly> assemble(const Job& job, const Options& options, const Backend& backend,
                                            const LogSink& describe) {
    modules::AssemblyOptions choices{
        .summation = summationOf(options, backend.device.get()),
        .forces = {.searchInterval = options.searchInterval, .everyStepSearches = job.isRerun()},
        .inEnsemble = !options.directories.empty(),
        .crew = backend.crew};
    if (job.restart) {
        choices.state = &job.restart->state;
        choices.saved = &job.restart->modules;
    }
    // A rerun starts from a state, so that the .tpr's own coordinates are neither constrained nor judged.
    const md::RunState untouched{.step = job.firstStep,
                                 .configuration = job.isRerun() ? job.input.system.start : md::Configuration{}};
    if (job.isRerun()) choices.state = &untouched;
    return std::make_unique<modules::Assembly>(backend.device.get(), job.input, choices, describe);
}

void Run::start() {
    outputs_.claim();
    const md::Crew* crew = context_.backend.crew;
    const int ranks = crew != nullptr ? crew->ranks().count() : 1;
    std::string description = tuneDevice(context_.backend, options(), job_.topology().atomCount() / ranks);
    const std::string guardText = context_.guard.checkStart(job_);
    try {
        assembly_ = assemble(job_, options(), context_.backend,
                             [&description](const std::string& line) { description += line; });
        context_.restartKernelTiming();
        begin();
    } catch (const std::exception&) {
        saveWreck();
        release();
        throw;
    }
    recorder_ = std::make_unique<Recorder>(job_, options(), outputs_, modules(), frontend().tell);
    recorder_->log(openingText(job_, options(), context_.backend,
                               description + guardText + (crew != nullptr ? crew->notes() : "")));
    writer_ = std::make_unique<io::WriterThread>();
    if (options().directories.empty()) frontend().tell(linesText(job_.notes));
    announce();
}

void Run::log(std::string text) {
    deliver();
    writer_->post([this, text = std::move(text)] { recorder_->log(text); });
}

void Run::say(const std::string& text) {
    log(text);
    if (options().directories.empty()) frontend().tell(text);
}

void Run::write(std::vector<StepRecord> steps, modules::Records records) {
    if (steps.empty() && records.empty()) return;
    std::size_t bytes = 0;
    for (const StepRecord& step : steps) bytes += bytesHeldBy(step.report);
    held_.push_back({std::move(steps), std::move(records)});
    constexpr double longestHoldSeconds = 0.25;
    if (bytes > 0 || sinceDelivery_.wallSeconds() > longestHoldSeconds) deliver(bytes);
}

void Run::deliver(std::size_t bytes) {
    if (held_.empty()) return;
    auto task = [this, deliveries = std::exchange(held_, {})]() mutable {
        for (Delivery& delivery : deliveries) {
            for (StepRecord& step : delivery.steps) recorder_->record(step);
            recorder_->record(delivery.records);
            if (!delivery.text.empty()) recorder_->log(delivery.text);
        }
    };
    writer_->post(std::move(task), bytes);
    sinceDelivery_ = {};
}

Recorder& Run::drainedRecorder() {
    deliver();
    writer_->drain();
    return *recorder_;
}

void Run::end(bool complete, int exitCode, const std::optional<io::Timing>& timing) {
    if (gpu::Device* device = context_.backend.device.get(); device != nullptr && options().kernelTimes) {
        log('\n' + gpu::formatKernelTimes(gpu::kernelTimes(*device)));
    }
    if (const md::Crew* crew = context_.backend.crew; crew != nullptr && timing) {
        const comm::Traffic& sent = crew->domain()->traffic();
        const auto steps = static_cast<double>(simulation().step() - job_.firstStep);
        log(fmt::format("\nRank 0 sent, each step: {:.1f} messages in {:.1f} rounds, {:.0f} bytes\n",
                        static_cast<double>(sent.messages) / steps, static_cast<double>(sent.rounds) / steps,
                        static_cast<double>(sent.bytes) / steps));
    }
    if (timing) say('\n' + io::performanceText(*timing));
    drainedRecorder().log(io::finishedText());
    release();
    exitCode_ = exitCode;
    complete_ = complete;
    timing_ = timing;
}

void Run::rescueRecords() {
    if (!writer_) return;
    try {
        modules().flush();
        write({}, modules().takeRecords());
    } catch (const std::exception&) {
        return;  // the device or the disk is what failed, and that failure is the one to report
    }
}

void Run::saveWreck() {
    if (assembly_) frontend().tell(saveWreckage(simulation(), job_, options().backups, frontend().tell));
}

void Run::fail(const std::string& message) {
    std::string text = message;
    try {
        if (writer_) salvage();
        rescueRecords();
        if (writer_) drainedRecorder();
    } catch (const std::exception& error) {
        if (!message.ends_with(error.what()))
            text += fmt::format("\nThe last steps were not written: {}", error.what());
    }
    saveWreck();
    release();
    outputs_.recordFailure(text);
    exitCode_ = 1;
}

void Run::release() {
    writer_.reset();
    assembly_.reset();
}

std::unique_ptr<Run> makeRun(Job job, const RunContext& context) {
    if (job.isRerun()) return makeRerun(std::move(job), context);
    return job.isMinimisation() ? makeMinimisation(std::move(job), context) : makeDynamics(std::move(job), context);
}

int runAlone(Job job, const RunContext& context) {
    const std::unique_ptr<Run> run = makeRun(std::move(job), context);
    try {
        run->start();
        while (!run->exitCode()) run->advance();
    } catch (const std::exception&) {
        run->fail(describeCurrentFailure());
        throw;
    }
    return run->exitCode().value_or(1);
}

}  // namespace wavemd::run
