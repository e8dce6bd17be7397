#include "run/status.hpp"

#include <sys/stat.h>

#include "base/error.hpp"
#include "io/log.hpp"
#include "io/log_summary.hpp"
#include "io/safe_files.hpp"
#include "run/checkpoints.hpp"
#include "run/schedule.hpp"

namespace wavemd::run {
namespace {

/// In seconds; 0 without the file.
double modifiedAt(const std::string& path) {
    struct stat facts{};
    return stat(path.c_str(), &facts) == 0
               ? static_cast<double>(facts.st_mtim.tv_sec) + 1e-9 * static_cast<double>(facts.st_mtim.tv_nsec)
               : 0;
}

/// -noappend numbers the logs. The part after that of the checkpoint may have none of its own yet.
std::string latestLog(const Options& options, const RunFiles& files, int part) {
    std::string latest = files.pathOf(Output::log);
    for (const int number : {part, part + 1}) {
        const std::string path = nameRunFiles(options.files, files.directory, number).pathOf(Output::log);
        if (modifiedAt(path) > modifiedAt(latest)) latest = path;
    }
    return latest;
}

void findSpeed(const io::LogSummary& log, double loggedAt, double timeStep, RunStatus& status) {
    status.nanosecondsPerDay = log.nanosecondsPerDay;
    constexpr double shortestSeconds = 2;  // the log gives the start to the second
    if (!log.nanosecondsPerDay && log.started && log.firstStep && log.lastStep > log.firstStep) {
        const io::Timing taken{.wallSeconds = loggedAt - static_cast<double>(*log.started),
                               .steps = log.lastStep.value_or(0) - *log.firstStep,
                               .timeStep = timeStep};
        if (taken.wallSeconds >= shortestSeconds) status.nanosecondsPerDay = taken.nanosecondsPerDay();
    }
    if (status.target && status.nanosecondsPerDay && *status.nanosecondsPerDay > 0)
        status.secondsLeft = std::max(0., static_cast<double>(*status.target - status.step)) * timeStep / 1000 /
                             *status.nanosecondsPerDay * 86400;
}

void readStatus(const Options& options, RunFiles files, RunStatus& status) {
    const io::RunInput input = io::readTpr(status.name);
    const md::Settings& settings = input.system.settings;
    const bool restarts = !settings.minimises() && files.rerun.empty();
    if (files.checkpointIn.empty()) files.checkpointIn = files.checkpointOut;
    std::optional<Restart> restart;
    if (restarts && io::fileExists(files.pathOf(files.checkpointIn))) restart = readRestart(files, input);
    const std::string logPath = latestLog(options, files, restart ? restart->part : settings.simulationPart);
    const bool live = io::isLocked(logPath);  // first, since a run that ends meanwhile has then finished its log
    const io::LogSummary log = io::summariseLog(io::readText(logPath));

    const std::int64_t start = settings.minimises() ? 0 : settings.firstStep;
    std::int64_t target = stepAfter(start, settings.steps);
    if (log.stepsOfFlag && modifiedAt(logPath) >= modifiedAt(status.name))
        target = stepAfter(log.firstStep.value_or(start), *log.stepsOfFlag);
    if (target != endless && files.rerun.empty()) status.target = target;
    const std::int64_t saved = restart ? restart->state.step : start;
    const std::int64_t logged = log.lastStep.value_or(saved);
    const bool done = restarts
                          ? (log.finished ? logged : saved) >= target && (log.finished || (restart && !log.started))
                          : log.finished && (log.minimised || !files.rerun.empty());
    status.phase = live                   ? RunPhase::running
                   : !log.failure.empty() ? RunPhase::failed
                   : done                 ? RunPhase::complete
                                          : RunPhase::stopped;
    status.step = status.phase == RunPhase::stopped ? saved : logged;
    status.failure = log.failure;
    if (restarts) findSpeed(log, modifiedAt(logPath), settings.timeStep, status);
}

}  // namespace

RunStatus statusOf(const Options& options, const std::string& directory) {
    const RunFiles files = nameRunFiles(options.files, directory);
    RunStatus status{files.pathOf(files.input)};
    try {
        readStatus(options, files, status);
    } catch (const Error& error) {
        status.phase = RunPhase::failed;
        status.failure = error.what();
    }
    return status;
}

}  // namespace wavemd::run
