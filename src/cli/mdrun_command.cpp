#include <fmt/core.h>

#include "base/build_info.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "ensemble/batch.hpp"
#include "run/run.hpp"

namespace wavemd::cli {
namespace {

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

}  // namespace

int mdrunCommand(const Invocation& invocation) {
    const Stopwatch sinceLaunch;
    std::optional<MdrunOptions> options = parseMdrunOptions(invocation.arguments);
    if (!options) return 0;
    options->commandLine = invocation.commandLine;
    const SignalScope signals;
    if (!options->directories.empty()) return runBatch(*options, invocation.ranks, sinceLaunch);
    if (const int ranks = invocation.ranks.count(); ranks > 1) {
        throw Error(
            fmt::format("One simulation runs on one rank, but {} were started. Start one, or spread several "
                        "simulations over the ranks with -multidir.",
                        ranks));
    }
    Job job = prepareJob(*options, "");
    const Backend backend = openBackend(options->backend, invocation.ranks);
    if (!options->quiet) tell(fmt::format("{}, {}\n", versionText(), backend.description()));
    if (!backend.note.empty()) tell(backend.note + '\n');
    DeviceGuard guard(*options, backend);
    return runAlone(std::move(job), {*options, backend, guard, sinceLaunch});
}

}  // namespace wavemd::cli
