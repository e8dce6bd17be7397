#include "cli/terminal.hpp"

#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"

namespace wavemd::cli {

run::Frontend terminalFor(const run::Options& options) {
    return {.tell = tell,
            .listenForStops = catchStopSignals,
            .stopRequests = stopSignalCount,
            .stopName = stopSignalName,
            .progressOf = [&options](const run::Job& job) { return Progress(job, options); }};
}

}  // namespace wavemd::cli
