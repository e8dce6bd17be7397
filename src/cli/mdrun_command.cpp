#include <fmt/core.h>
#include <sys/resource.h>

#include <cmath>
#include "base/build_info.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/mdrun_options.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "comm/agreement.hpp"
#include "ensemble/batch.hpp"
#include "ensemble/member_jobs.hpp"
#include "ensemble/task_farm.hpp"
#include "run/dry_run.hpp"
#include "run/run.hpp"
#include "run/teamwork.hpp"

namespace wavemd::cli {
namespace {

/// Each member holds up to seven files open, so a study can pass the usual soft limit of 1024.
void raiseOpenFileLimit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int reportDryRun(const run::Options& options) {
    std::vector<run::Job> jobs;
    if (options.directories.empty()) {
        jobs.push_back(run::prepareJob(options, ""));
    } else {
        jobs = ensemble::prepareMemberJobs(options, comm::Ranks::alone());
    }
    constexpr double mebibyte = 0x1p20;
    for (run::Job& job : jobs) {
        const std::string head =
            fmt::format("{} is supported: {} atoms, from step {}", job.files.pathOf(job.files.input),
                        job.topology().atomCount(), job.firstStep);
        const run::MemoryNeed need = run::rehearse(std::move(job), options);
        printNow(
            fmt::format("{}. On one rank it needs about {:.0f} MiB on the device and {:.0f} MiB on the host, besides "
                        "the driver's own.\n",
                        head, std::ceil(need.device / mebibyte), std::ceil(need.host / mebibyte)));
    }
    return 0;
}

int runOne(const run::Options& options, const comm::Ranks& ranks, const Stopwatch& sinceLaunch) {
    return run::workAsTeam(options, ranks, terminalFor(options), [&](md::Crew* crew, const run::Frontend& frontend) {
        return reportingFailure([&] {  // here, so that the other ranks are dismissed and need not be aborted
            run::Job job = run::prepareJob(options, "");
            const run::Backend backend = run::openBackend(options.backend, ranks, crew);
            if (!options.quiet) tell(fmt::format("{}, {}\n", versionText(), backend.description()));
            if (!backend.note.empty()) tell(backend.note + '\n');
            run::DeviceGuard guard(options, backend, tell);
            return run::runAlone(std::move(job), {options, backend, guard, frontend, sinceLaunch});
        });
    });
}

/// Rank 0 speaks for all.
int reportingAgreedFailure(const comm::Ranks& ranks, const std::function<int()>& work) {
    try {
        return work();
    } catch (const comm::AgreedFailure& failure) {
        if (ranks.index() == 0) tell(io::fatalErrorText(failure.what()));
        return 1;
    }
}

int runMany(const run::Options& options, const comm::Ranks& ranks, const Stopwatch& sinceLaunch) {
    raiseOpenFileLimit();
    const int members = static_cast<int>(options.directories.size());
    const int ranksOfEach = ranks.count() % members == 0 ? ranks.count() / members : 1;
    const comm::Ranks team(ranks, ranks.index() / ranksOfEach);
    const comm::Ranks leaders(ranks, team.index());
    return run::workAsTeam(options, team, terminalFor(options), [&](md::Crew* crew, const run::Frontend& frontend) {
        return reportingAgreedFailure(
            leaders, [&] { return ensemble::runBatch(options, leaders, crew, frontend, sinceLaunch); });
    });
}

}  // namespace

int mdrunCommand(const Invocation& invocation) {
    const Stopwatch sinceLaunch;
    const comm::Ranks& all = invocation.ranks;
    return reportingAgreedFailure(all, [&] {
        std::optional<run::Options> options;
        comm::together(all, [&] { options = parseMdrunOptions(invocation.arguments, all.count()); });
        if (!options) return 0;
        if (options->dryRun) return reportDryRun(*options);
        options->commandLine = invocation.commandLine;
        const SignalScope signals;
        const comm::Ranks ranks(all, ensemble::firstRankOfSameRun(*options, all));
        const ensemble::TaskClaim claim(*options, all);
        return reportingFailure(
            [&] { return (options->directories.empty() ? runOne : runMany)(*options, ranks, sinceLaunch); }, &ranks);
    });
}

}  // namespace wavemd::cli
