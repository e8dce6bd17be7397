#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "io/trajectory.hpp"
#include "run/run.hpp"

namespace wavemd::run {
namespace {

/// The energies and forces of a trajectory's frames. A slice is one frame.
class Rerun final : public Run {
public:
    Rerun(Job job, const RunContext& context)
        : Run(std::move(job), context), path_(this->job().files.pathOf(this->job().files.rerun)), reader_(path_) {
        readFrame();
        if (!frame_) throw Error(fmt::format("{} has no frame with positions.", path_));
        frontend().listenForStops();
    }

    void advance() override {
        if (options().verbose) frontend().tell(fmt::format("\rframe {}, time {:.3f} ps", frames_, record_.time));
        if (frames_ > 0 && fallsOn(frames_, options().guardInterval)) {
            log(context().guard.check(job(), record_.report.step, record_.report.x, record_.report.box));
        }
        std::vector<StepRecord> records;
        records.push_back(std::exchange(record_, {}));
        write(std::move(records), modules().takeRecords());
        ++frames_;
        readFrame();
        if (!frame_) return conclude(0);
        if (frontend().stopRequests() > 0) {
            say(fmt::format("\nReceived the {} signal, stopping within 1 steps\n\n", frontend().stopName()));
            return conclude(frontend().stopRequests());
        }
        if (context().outOfTime()) {
            say(fmt::format("\nFrame {}: {}\n\n", frames_, context().outOfTimeText()));
            return conclude(0);
        }
        evaluate(*frame_);
    }

private:
    void begin() override {
        timer_ = {};
        evaluate(frame_.value());
    }

    void announce() override { say(fmt::format("Rerunning the frames of {}.\n\n", job().files.rerun)); }

    /// A .trr may have frames with velocities or forces alone, which are passed over.
    void readFrame() {
        frame_ = reader_.next();
        while (frame_ && frame_->x.empty()) frame_ = reader_.next();
        if (!frame_) return;
        if (std::ssize(frame_->x) != job().topology().atomCount()) {
            throw Error(fmt::format("Frame {} of {} has {} atoms, but {} has {}.", frames_, path_, frame_->x.size(),
                                    job().files.input, job().topology().atomCount()));
        }
        if (!(determinant(frame_->box) > 0)) throw Error(fmt::format("Frame {} of {} has no box.", frames_, path_));
    }

    void evaluate(const io::Frame& frame) {
        const std::int64_t step = frame.hasStep ? frame.step : job().firstStep + frames_;
        const double time = frame.hasTime ? frame.time : static_cast<double>(step);
        for (const auto& each : modules()) each->rerunAt(time);
        const Due byStep = dueAt(step, job().settings().output);
        record_ = {.due = {.sample = true,
                           .energyFrame = true,
                           .log = true,
                           .dhdl = job().settings().output.dhdlInterval > 0,
                           .positions = byStep.positions,
                           .forces = byStep.forces,
                           .blocks = 0},
                   .report = simulation().evaluate(step, frame.x, frame.box, frame.lambda),
                   .time = time};
        record_.report.x = frame.x;
        modules().flush();
    }

    void conclude(int exitCode) {
        Recorder& recorder = drainedRecorder();
        recorder.log(recorder.statisticsText());
        end(!frame_, exitCode,
            io::Timing{timer_.coreSeconds(), timer_.wallSeconds(), frames_, job().settings().timeStep,
                       job().topology().atomCount()});
    }

    std::string path_;
    io::TrajectoryReader reader_;
    std::optional<io::Frame> frame_;
    StepRecord record_;  // computed, but not yet written
    std::int64_t frames_ = 0;
    Stopwatch timer_;
};

}  // namespace

std::unique_ptr<Run> makeRerun(Job job, const RunContext& context) {
    return std::make_unique<Rerun>(std::move(job), context);
}

}  // namespace wavemd::run
