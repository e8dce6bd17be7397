#include "ensemble/batch.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <set>

#include "base/build_info.hpp"
#include "base/error.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "ensemble/feeder.hpp"
#include "ensemble/replica_exchange.hpp"
#include "io/safe_files.hpp"

namespace wavemd::cli {
namespace {

/// A failure that every rank knows of, so that they can end in order.
class AgreedFailure : public Error {
public:
    using Error::Error;
};

enum class MemberStart : std::uint8_t { fresh, fromCheckpoint, checkpointLost };

class Batch {
public:
    Batch(const MdrunOptions& options, const Ranks& ranks)
        : options_(options), ranks_(ranks), placement_{static_cast<int>(options.directories.size()), ranks.count()} {}

    int run(const Stopwatch& sinceLaunch) {
        together([this] { prepareJobs(); });
        checkStarts();
        if (exchanging()) prepareReplicas();
        together([this] {
            backend_ = openBackend(options_.backend, ranks_);
            guard_ = std::make_unique<DeviceGuard>(options_, backend_);
        });
        announce();
        const RunContext context{options_, backend_, *guard_, sinceLaunch};
        std::vector<std::unique_ptr<Run>> runs;
        together([&] {
            for (Job& job : jobs_) runs.push_back(makeRun(std::move(job), context));
        });
        return summarise(gatherValues(ranks_, simulate(std::move(runs), context)));
    }

private:
    bool exchanging() const { return options_.exchange.interval > 0; }

    /// Does `work` on every rank, and fails on all of them if it fails on one.
    template <class Work>
    void together(const Work& work) const {
        std::string failure;
        try {
            work();
        } catch (const std::exception&) {
            failure = describeCurrentFailure();
        }
        std::vector<std::string> failures = ranks_.gather(failure);
        std::erase(failures, "");
        failures.erase(std::unique(failures.begin(), failures.end()), failures.end());
        if (!failures.empty()) throw AgreedFailure(fmt::format("{}", fmt::join(failures, "\n")));
    }

    void checkDirectories() const {
        const std::vector<std::string>& directories = options_.directories;
        if (placement_.ranks > placement_.members) {
            throw Error(
                fmt::format("{} ranks were started for {} simulations, but a simulation runs on one rank. Start "
                            "at most {}.",
                            placement_.ranks, placement_.members, placement_.members));
        }
        std::set<std::string> folders;
        std::vector<RunFiles> files;
        for (const std::string& directory : directories) {
            if (!fileExists(directory))
                throw Error(fmt::format("The directory {} of -multidir does not exist.", directory));
            if (!folders.insert(identityOf(directory)).second)
                throw Error(fmt::format("-multidir names the directory {} twice.", directory));
            files.push_back(nameRunFiles(options_.files, directory));
        }
        requireSeparateOutputs(files);
    }

    void prepareJobs() {
        checkDirectories();
        for (int member = placement_.firstOn(ranks_.index()); member < placement_.firstOn(ranks_.index() + 1);
             ++member) {
            jobs_.push_back(prepareJob(options_, options_.directories[member]));
        }
    }

    /// A member that has waited in the queue until now may start afresh beside others that carry on. One that has
    /// run before may not, since its checkpoint must have been lost.
    void checkStarts() const {
        std::vector<MemberStart> own;
        for (const Job& job : jobs_) {
            const bool ranBefore = !job.isMinimisation() && fileExists(job.files.pathOf(Output::energies));
            own.push_back(job.restart ? MemberStart::fromCheckpoint
                          : ranBefore ? MemberStart::checkpointLost
                                      : MemberStart::fresh);
        }
        const std::vector<MemberStart> starts = gatherValues(ranks_, own);
        const auto carriesOn = std::ranges::find(starts, MemberStart::fromCheckpoint);
        const auto lost = std::ranges::find(starts, MemberStart::checkpointLost);
        if (carriesOn == starts.end() || lost == starts.end()) return;
        throw AgreedFailure(
            fmt::format("{} has a checkpoint, but {} has outputs and no checkpoint. Restore that, move "
                        "the outputs away to start it afresh, or leave it out.",
                        options_.directories[carriesOn - starts.begin()], options_.directories[lost - starts.begin()]));
    }

    /// A crash between the replicas' checkpoints leaves some one ahead. They go back to their previous one.
    void rewindToCommonStep() {
        std::vector<std::int64_t> steps;
        for (const Job& job : jobs_) steps.push_back(job.firstStep);
        const std::int64_t common = std::ranges::min(gatherValues(ranks_, steps));
        together([&] {
            for (Job& job : jobs_) {
                if (!job.restart || job.firstStep == common) continue;
                MdrunOptions earlier = options_;
                earlier.files.checkpointIn = withSuffix(job.files.checkpointIn, "_prev");
                if (!fileExists(job.files.pathOf(*earlier.files.checkpointIn))) continue;
                job = prepareJob(earlier, job.files.directory);
            }
        });
    }

    void prepareReplicas() {
        rewindToCommonStep();
        together([this] {
            for (const Job& job : jobs_) traits_.push_back(replicaTraitsOf(job));
        });
        traits_ = gatherValues(ranks_, traits_);
        together([this] { requireExchangeable(traits_, options_.directories); });
    }

    void announce() const {
        std::string line = fmt::format("Rank {} runs {} to {} on {}\n", ranks_.index(), jobs_.front().files.directory,
                                       jobs_.back().files.directory, backend_.description());
        if (!backend_.note.empty()) line += backend_.note + '\n';
        const std::vector<std::string> lines = ranks_.gather(line);
        if (ranks_.index() != 0) return;
        if (!options_.quiet)
            tell(fmt::format("{}, {} simulations\n{}", versionText(), placement_.members, fmt::join(lines, "")));
        for (const std::string& note : options_.notes) tell(note + '\n');
    }

    std::vector<MemberOutcome> simulate(std::vector<std::unique_ptr<Run>> runs, const RunContext& context) const {
        std::vector<DynamicsRun*> replicas;
        for (const std::unique_ptr<Run>& run : runs) replicas.push_back(dynamic_cast<DynamicsRun*>(run.get()));
        Feeder feeder(std::move(runs), context, exchanging());
        try {
            feeder.admit();
            std::optional<ReplicaExchange> exchange;
            if (exchanging()) exchange.emplace(replicas, traits_, options_.exchange, ranks_);
            while (feeder.feed() && exchange) exchange->meet();
        } catch (const std::exception&) {
            feeder.failAll(describeCurrentFailure());
            throw;
        }
        std::vector<MemberOutcome> outcomes = feeder.outcomes();
        for (MemberOutcome& outcome : outcomes) {
            if (outcome.kind == MemberOutcome::Kind::notStarted) outcome.exitCode = stopSignalCount();
        }
        return outcomes;
    }

    int summarise(const std::vector<MemberOutcome>& outcomes) const {
        constexpr std::array words{"not started", "complete", "stopped", "FAILED"};
        std::string text = "\n";
        int exitCode = 0;
        for (std::size_t member = 0; member < outcomes.size(); ++member) {
            const MemberOutcome& outcome = outcomes[member];
            exitCode = std::max(exitCode, outcome.exitCode);
            text += fmt::format(
                "{}: {}{}\n", options_.directories[member], words.at(static_cast<std::size_t>(outcome.kind)),
                outcome.nanosecondsPerDay > 0 ? fmt::format(", {:.1f} ns/day", outcome.nanosecondsPerDay) : "");
        }
        if (ranks_.index() == 0) tell(text);
        return exitCode;
    }

    const MdrunOptions& options_;
    const Ranks& ranks_;
    Placement placement_;
    std::vector<Job> jobs_;
    std::vector<ReplicaTraits> traits_;
    Backend backend_;
    std::unique_ptr<DeviceGuard> guard_;
};

/// Each member holds up to seven files open, so a study can pass the usual soft limit of 1024.
void raiseOpenFileLimit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int runBatch(const MdrunOptions& options, const Ranks& ranks, const Stopwatch& sinceLaunch) {
    raiseOpenFileLimit();
    try {
        return Batch(options, ranks).run(sinceLaunch);
    } catch (const AgreedFailure& failure) {
        if (ranks.index() == 0) tell(io::fatalErrorText(failure.what()));
        return 1;
    }
}

}  // namespace wavemd::cli
