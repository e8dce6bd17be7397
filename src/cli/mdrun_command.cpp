#include <fmt/core.h>
#include <sys/resource.h>

#include "base/build_info.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/mdrun_options.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "comm/agreement.hpp"
#include "ensemble/batch.hpp"
#include "run/run.hpp"

namespace wavemd::cli {
namespace {

/// Each member holds up to seven files open, so a study can pass the usual soft limit of 1024.
void raiseOpenFileLimit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int runMany(const run::Options& options, const comm::Ranks& ranks, const Stopwatch& sinceLaunch) {
    raiseOpenFileLimit();
    try {
        return ensemble::runBatch(options, ranks, terminalFor(options), sinceLaunch);
    } catch (const comm::AgreedFailure& failure) {
        if (ranks.index() == 0) tell(io::fatalErrorText(failure.what()));
        return 1;
    }
}

}  // namespace

int mdrunCommand(const Invocation& invocation) {
    const Stopwatch sinceLaunch;
    std::optional<run::Options> options = parseMdrunOptions(invocation.arguments);
    if (!options) return 0;
    options->commandLine = invocation.commandLine;
    const SignalScope signals;
    if (!options->directories.empty()) return runMany(*options, invocation.ranks, sinceLaunch);
    if (const int ranks = invocation.ranks.count(); ranks > 1) {
        throw Error(
            fmt::format("One simulation runs on one rank, but {} were started. Start one, or spread several "
                        "simulations over the ranks with -multidir.",
                        ranks));
    }
    run::Job job = run::prepareJob(*options, "");
    const run::Backend backend = run::openBackend(options->backend, invocation.ranks);
    if (!options->quiet) tell(fmt::format("{}, {}\n", versionText(), backend.description()));
    if (!backend.note.empty()) tell(backend.note + '\n');
    run::DeviceGuard guard(*options, backend, tell);
    return run::runAlone(std::move(job), {*options, backend, guard, terminalFor(*options), sinceLaunch});
}

}  // namespace wavemd::cli
