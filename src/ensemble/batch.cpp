#include "ensemble/batch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/build_info.hpp"
#include "base/failure.hpp"
#include "comm/agreement.hpp"
#include "comm/gather.hpp"
#include "ensemble/feeder.hpp"
#include "ensemble/member_jobs.hpp"
#include "ensemble/replica_exchange.hpp"
#include "ensemble/walkers.hpp"

namespace wavemd::ensemble {
namespace {

/// Those of all replicas, on every rank; none without -replex.
std::vector<ReplicaTraits> agreeOnReplicas(const std::vector<run::Job>& jobs, const run::Options& options,
                                           const comm::Ranks& ranks) {
    std::vector<ReplicaTraits> traits;
    if (options.exchange.interval <= 0) return traits;
    comm::together(ranks, [&] {
        for (const run::Job& job : jobs) traits.push_back(replicaTraitsOf(job));
    });
    traits = comm::gatherValues(ranks, traits);
    comm::together(ranks, [&] { requireExchangeable(traits, options.directories); });
    return traits;
}

void announceBatch(const std::vector<run::Job>& jobs, const run::RunContext& context, const comm::Ranks& ranks) {
    std::string line = fmt::format("Rank {} runs {} to {} on {}\n", ranks.index(), jobs.front().files.directory,
                                   jobs.back().files.directory, context.backend.description());
    if (!context.backend.note.empty()) line += context.backend.note + '\n';
    const std::vector<std::string> lines = ranks.gather(line);
    if (ranks.index() != 0) return;
    const run::Options& options = context.options;
    if (!options.quiet) {
        context.frontend.tell(
            fmt::format("{}, {} simulations\n{}", versionText(), options.directories.size(), fmt::join(lines, "")));
    }
    for (const std::string& note : options.notes) context.frontend.tell(note + '\n');
}

std::vector<MemberOutcome> simulate(std::vector<std::unique_ptr<run::Run>> runs,
                                    const std::vector<ReplicaTraits>& traits, const std::vector<int>& sharingIntervals,
                                    const run::RunContext& context, const comm::Ranks& ranks) {
    std::vector<run::DynamicsRun*> replicas;
    for (const std::unique_ptr<run::Run>& run : runs) replicas.push_back(dynamic_cast<run::DynamicsRun*>(run.get()));
    Feeder feeder(std::move(runs), context, !traits.empty() || !sharingIntervals.empty());
    try {
        feeder.admit();
        std::unique_ptr<Lockstep> together;
        if (!traits.empty())
            together =
                std::make_unique<ReplicaExchange>(replicas, feeder.convoys(), traits, context.options.exchange, ranks);
        if (!sharingIntervals.empty())
            together = std::make_unique<Walkers>(replicas, feeder.convoys(), sharingIntervals, ranks);
        while (feeder.feed() && together) together->meet();
    } catch (const std::exception&) {
        feeder.failAll(describeCurrentFailure());
        throw;
    }
    std::vector<MemberOutcome> outcomes = feeder.outcomes();
    for (MemberOutcome& outcome : outcomes) {
        if (outcome.kind == MemberOutcome::Kind::notStarted) outcome.exitCode = context.frontend.stopRequests();
    }
    return outcomes;
}

}  // namespace

int runBatch(const run::Options& options, const comm::Ranks& ranks, md::Crew* crew, const run::Frontend& frontend,
             const Stopwatch& sinceLaunch) {
    std::vector<run::Job> jobs = prepareMemberJobs(options, ranks);
    const std::vector<ReplicaTraits> traits = agreeOnReplicas(jobs, options, ranks);
    const std::vector<int> sharingIntervals = agreeOnSharing(jobs, options, ranks);
    run::Backend backend;
    std::unique_ptr<run::DeviceGuard> guard;
    comm::together(ranks, [&] {
        backend = run::openBackend(options.backend, ranks, crew);
        guard = std::make_unique<run::DeviceGuard>(options, backend, frontend.tell);
    });
    const run::RunContext context{options, backend, *guard, frontend, sinceLaunch};
    announceBatch(jobs, context, ranks);

    std::vector<std::unique_ptr<run::Run>> runs;
    comm::together(ranks, [&] {
        for (run::Job& job : jobs) runs.push_back(run::makeRun(std::move(job), context));
    });
    const std::vector<MemberOutcome> outcomes =
        comm::gatherValues(ranks, simulate(std::move(runs), traits, sharingIntervals, context, ranks));
    if (ranks.index() == 0) frontend.tell('\n' + outcomesText(outcomes, options.directories));
    return std::ranges::max(outcomes, {}, &MemberOutcome::exitCode).exitCode;
}

}  // namespace wavemd::ensemble
