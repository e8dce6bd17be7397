#include "ensemble/member_jobs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "comm/agreement.hpp"
#include "comm/gather.hpp"
#include "comm/placement.hpp"
#include "io/safe_files.hpp"

namespace wavemd::ensemble {
namespace {

enum class MemberStart : std::uint8_t { fresh, fromCheckpoint, checkpointLost };

void checkDirectories(const run::Options& options, const comm::Placement& placement) {
    const std::vector<std::string>& directories = options.directories;
    if (placement.ranks > placement.members) {
        throw Error(fmt::format("{0} ranks were started for {1} simulations. Start at most {1}, or a multiple of {1}.",
                                placement.ranks, placement.members));
    }
    std::set<std::string> folders;
    std::vector<run::RunFiles> files;
    for (const std::string& directory : directories) {
        if (!io::fileExists(directory))
            throw Error(fmt::format("The directory {} of -multidir does not exist.", directory));
        if (!folders.insert(io::identityOf(directory)).second)
            throw Error(fmt::format("-multidir names the directory {} twice.", directory));
        files.push_back(run::nameRunFiles(options.files, directory));
    }
    run::requireSeparateOutputs(files);
}

/// A member that has waited in the queue until now may start afresh beside others that carry on. One that has
/// run before may not, since its checkpoint must have been lost.
void checkStarts(const std::vector<run::Job>& jobs, const run::Options& options, const comm::Ranks& ranks) {
    std::vector<MemberStart> own;
    for (const run::Job& job : jobs) {
        const bool ranBefore = !job.isMinimisation() && io::fileExists(job.files.pathOf(run::Output::energies));
        own.push_back(job.restart ? MemberStart::fromCheckpoint
                      : ranBefore ? MemberStart::checkpointLost
                                  : MemberStart::fresh);
    }
    const std::vector<MemberStart> starts = comm::gatherValues(ranks, own);
    const auto carriesOn = std::ranges::find(starts, MemberStart::fromCheckpoint);
    const auto lost = std::ranges::find(starts, MemberStart::checkpointLost);
    if (carriesOn == starts.end() || lost == starts.end()) return;
    throw comm::AgreedFailure(
        fmt::format("{} has a checkpoint, but {} has outputs and no checkpoint. Restore that, move "
                    "the outputs away to start it afresh, or leave it out.",
                    options.directories[carriesOn - starts.begin()], options.directories[lost - starts.begin()]));
}

}  // namespace

void rewindToCommonStep(std::vector<run::Job>& jobs, const run::Options& options, const comm::Ranks& ranks) {
    std::vector<std::int64_t> steps;
    for (const run::Job& job : jobs) steps.push_back(job.firstStep);
    const std::int64_t common = std::ranges::min(comm::gatherValues(ranks, steps));
    comm::together(ranks, [&] {
        for (run::Job& job : jobs) {
            if (!job.restart || job.firstStep == common) continue;
            run::Options earlier = options;
            earlier.files.checkpointIn = run::withSuffix(job.files.checkpointIn, "_prev");
            if (!io::fileExists(job.files.pathOf(*earlier.files.checkpointIn))) continue;
            job = run::prepareJob(earlier, job.files.directory);
        }
    });
}

std::vector<run::Job> prepareMemberJobs(const run::Options& options, const comm::Ranks& ranks) {
    const comm::Placement placement{static_cast<int>(options.directories.size()), ranks.count()};
    std::vector<run::Job> jobs;
    comm::together(ranks, [&] {
        checkDirectories(options, placement);
        for (int member = placement.firstOn(ranks.index()); member < placement.firstOn(ranks.index() + 1); ++member) {
            jobs.push_back(run::prepareJob(options, options.directories[member]));
        }
        std::vector<run::RunFiles> files(jobs.size());  // only the inputs tell whether there is a dhdl.xvg
        std::ranges::transform(jobs, files.begin(), &run::Job::files);
        run::requireSeparateOutputs(files);
    });
    checkStarts(jobs, options, ranks);
    if (options.exchange.interval > 0) rewindToCommonStep(jobs, options, ranks);
    return jobs;
}

}  // namespace wavemd::ensemble
