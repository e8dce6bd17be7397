#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/console.hpp"
#include "io/log.hpp"
#include "run/schedule.hpp"

namespace wavemd::cli {
namespace {

std::string durationText(double seconds) {
    constexpr double minute = 60;
    constexpr double hour = 60 * minute;
    if (seconds < 5 * minute) return fmt::format("{:5.0f} s", seconds);
    return seconds < 2 * hour ? fmt::format("{:3.0f} min", seconds / minute) : fmt::format("{:5.1f} h", seconds / hour);
}

}  // namespace

void Progress::operator()(std::int64_t step) {
    if (!options_.verbose || step <= stepOfLastLine_) return;
    const bool alone = options_.directories.empty();
    const double seconds = sinceStart_.wallSeconds();
    const double secondsBetweenLines = alone ? 1 : 10;
    const bool due = options_.progressInterval > 0 ? run::fallsOn(step, options_.progressInterval)
                                                   : seconds > secondsAtLastLine_ + secondsBetweenLines;
    if (!due && step != job_.lastStep) return;
    secondsAtLastLine_ = seconds;
    stepOfLastLine_ = step;

    const io::Timing timing{
        .wallSeconds = seconds, .steps = step - job_.firstStep, .timeStep = job_.settings().timeStep};
    std::string line = fmt::format("step {}, {:.1f} ns/day", step, timing.nanosecondsPerDay());
    if (job_.lastStep != run::endless) {
        const double share = static_cast<double>(job_.lastStep - step) / static_cast<double>(timing.steps);
        line += ", remaining wall clock time: " + durationText(seconds * share);
    }
    if (!alone) line = job_.files.directory + ": " + line;
    tell(alone && isatty(STDERR_FILENO) != 0 ? fmt::format("\r{:<79}", line) : line + '\n');
}

}  // namespace wavemd::cli
