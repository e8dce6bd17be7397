#include "run/run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "base/build_info.hpp"
#include "base/failure.hpp"
#include "gpu/kernels.hpp"
#include "io/lambda_log.hpp"
#include "verify/report.hpp"
#include "verify/tunings.hpp"

namespace wavemd::run {
namespace {

constexpr double usableShareOfMaxh = 0.99;  // as in GROMACS; the rest is for the last checkpoint

std::string linesText(const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    return text;
}

std::size_t bytesHeldBy(const md::StepReport& report) {
    const std::size_t inState = report.state ? 2 * report.state->configuration.x.size() : 0;
    return sizeof(Float3) * (report.x.size() + report.v.size() + report.f.size() + inState);
}

/// Readies the device for a system of this size, and returns lines for the log.
std::string tuneDevice(const Backend& backend, const Options& options, int atoms) {
    if (!backend.device) return {};
    gpu::Tuning& tuning = gpu::tuningOf(*backend.device) = backend.untuned;
    const std::string text = verify::applyTuning(*backend.device, atoms);
    const gpu::Tuning stored = tuning;
    tuning.graphs = options.graphs.value_or(tuning.graphs);
    tuning.singleStream = options.singleStream.value_or(tuning.singleStream);
    if (options.reproducible) tuning.shapes = {};
    return tuning == stored ? text
                            : text + fmt::format("Launching with {}, for the flags.\n", verify::describe(tuning));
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

void Run::assemble(const LogSink& describe) {
    modules::AssemblyOptions choices{
        .summation = summationOf(options(), context_.backend.device.get()),
        .forces = {.searchInterval = options().searchInterval, .everyStepSearches = job_.isRerun()},
        .inEnsemble = !options().directories.empty()};
    if (job_.restart) {
        choices.state = &job_.restart->state;
        choices.saved = &job_.restart->modules;
    }
    // A rerun starts from a state, so that the .tpr's own coordinates are neither constrained nor judged.
    const md::RunState untouched{.step = job_.firstStep,
                                 .configuration = job_.isRerun() ? job_.input.system.start : md::Configuration{}};
    if (job_.isRerun()) choices.state = &untouched;
    assembly_ = std::make_unique<modules::Assembly>(context_.backend.device.get(), job_.input, choices, describe);
}

void Run::start() {
    std::string description = tuneDevice(context_.backend, options(), job_.topology().atomCount());
    const std::string guardText = context_.guard.checkStart(job_);
    try {
        assemble([&description](const std::string& line) { description += line; });
        context_.restartKernelTiming();
        begin();
    } catch (...) {
        release();
        throw;
    }
    recorder_ = std::make_unique<Recorder>(job_, options(), outputs_, modules(), frontend().tell);
    recorder_->log(openingText(description + guardText));
    writer_ = std::make_unique<io::WriterThread>();
    if (options().directories.empty()) frontend().tell(linesText(job_.notes));
    announce();
}

std::string Run::openingText(const std::string& setUpText) const {
    const Backend& backend = context_.backend;
    std::string text = job_.appending ? "\nRestarting from checkpoint, appending to previous log file.\n\n" : "";
    text += fmt::format("{}\nHost:      {}, process {}\nBack end:  {}\n{}\nCommand line:\n  {}\n\n", versionText(),
                        verify::hostName(), getpid(), backend.description(),
                        backend.note.empty() ? "" : backend.note + '\n', options().commandLine);
    text += fmt::format("Reading file {}, {} ({} precision)\n{}\n", job_.files.input, job_.input.writtenBy,
                        job_.input.doublePrecision ? "double" : "single", linesText(job_.notes));
    if (!job_.appending) text += io::parametersText(job_.input.parameters);
    if (job_.settings().alchemy.hasLambdas()) text += io::lambdasText(job_.settings().startLambdas(), true);
    return text + fmt::format("There are: {} Atoms\n", job_.topology().atomCount()) + setUpText + io::startedText();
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
