#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "io/writer_thread.hpp"
#include "modules/assembly.hpp"
#include "run/device_guard.hpp"
#include "run/frontend.hpp"
#include "run/recorder.hpp"

namespace wavemd::run {

/// What all runs of one command share. It must outlive them.
struct RunContext {
    const Options& options;
    const Backend& backend;
    DeviceGuard& guard;
    Frontend frontend;
    Stopwatch sinceLaunch;

    /// Whether this share of the time that -maxh allows is gone.
    bool hasUsedOfTime(double share) const;
    bool outOfTime() const { return hasUsedOfTime(1); }
    std::string outOfTimeText() const;
    void restartKernelTiming() const;
};

/// One simulation with its files. It moves in slices, so that one thread can feed several.
class Run {
public:
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    virtual ~Run();

    /// Sets up the simulation, and only then touches the files. After an exception it may be tried again.
    void start();
    /// Does a slice of the work, without waiting for the device to end it.
    virtual void advance() = 0;
    /// Whether the run waits for others. Then advance() must not be called.
    virtual bool paused() const { return false; }
    /// Ends the run, inside the handler of an exception. What was computed before the failure is still written.
    void fail(const std::string& message);

    const Job& job() const { return job_; }
    /// Nothing until the run has ended.
    std::optional<int> exitCode() const { return exitCode_; }
    /// Whether the run has ended with nothing left to do.
    bool complete() const { return complete_; }
    /// The speed of dynamics that has ended.
    const std::optional<io::Timing>& timing() const { return timing_; }

    void log(std::string text);
    /// The same, with the next steps that go to the writer.
    void logLater(std::string text) { held_.push_back({.text = std::move(text)}); }
    /// The message, with the directory of this run before it.
    std::string attributed(const std::string& message) const { return "In " + job_.files.directory + ": " + message; }

protected:
    /// Checks that the files can be appended to, and changes none.
    Run(Job job, const RunContext& context);

    /// The first work on the device, so that a lack of memory shows before any file is touched.
    virtual void begin() = 0;
    /// The lines that open the steps, for the log and the user.
    virtual void announce() = 0;
    /// After a failure, hands the writer the sound steps that it has not got yet.
    virtual void salvage() {}

    const RunContext& context() const { return context_; }
    const Options& options() const { return context_.options; }
    const Frontend& frontend() const { return context_.frontend; }
    md::Simulation& simulation() const { return assembly_->simulation(); }
    modules::ModuleList& modules() const { return assembly_->modules(); }

    /// Hands steps, and the modules' records that follow them, to the writer. Energies and records alone are held back
    /// for a moment, since each wake of the writer costs the feeding thread as much as a step.
    void write(std::vector<StepRecord> steps, modules::Records records = {});
    /// Waits for the writer, after which the recorder is free to use.
    Recorder& drainedRecorder();
    /// Writes to the log, and to the user unless the run is one of many.
    void say(const std::string& text);
    /// Writes the last lines of the log and frees the device.
    void end(bool complete, int exitCode, const std::optional<io::Timing>& timing = std::nullopt);

private:
    struct Delivery {
        std::vector<StepRecord> steps;
        modules::Records records;
        std::string text;
    };

    /// Writes the modules' records from before a failure that are still on the device.
    void rescueRecords();
    void deliver(std::size_t bytes = 0);
    void saveWreck();
    void release();

    Job job_;
    const RunContext& context_;
    OutputSet outputs_;
    std::unique_ptr<modules::Assembly> assembly_;
    std::unique_ptr<Recorder> recorder_;
    std::unique_ptr<io::WriterThread> writer_;  // last, since its tasks use the others
    std::vector<Delivery> held_;
    Stopwatch sinceDelivery_;
    std::optional<int> exitCode_;
    bool complete_ = false;
    std::optional<io::Timing> timing_;
};

/// The job and the back end must outlive it. `describe` gets lines for the log.
std::unique_ptr<modules::Assembly> assemble(const Job& job, const Options& options, const Backend& backend,
                                            const LogSink& describe = {});

/// Dynamics, a minimisation or a rerun, as the job asks.
std::unique_ptr<Run> makeRun(Job job, const RunContext& context);
std::unique_ptr<Run> makeDynamics(Job job, const RunContext& context);
std::unique_ptr<Run> makeMinimisation(Job job, const RunContext& context);
std::unique_ptr<Run> makeRerun(Job job, const RunContext& context);

/// Takes one job to its end, and returns its exit code. A failure is put in the log and thrown.
int runAlone(Job job, const RunContext& context);

}  // namespace wavemd::run
