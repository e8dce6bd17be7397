#include "ensemble/task_farm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "comm/agreement.hpp"
#include "comm/gather.hpp"
#include "io/safe_files.hpp"
#include "run/run_files.hpp"

namespace wavemd::ensemble {
namespace {

run::RunFiles filesOfFirstRun(const run::Options& options) {
    return run::nameRunFiles(options.files, options.directories.empty() ? "" : options.directories[0]);
}

std::string slurmVariable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

}  // namespace

int firstRankOfSameRun(const run::Options& options, const comm::Ranks& ranks) {
    if (ranks.count() == 1) return 0;
    using Names = std::array<std::string, 3>;
    Names own;
    comm::together(ranks, [&] {
        const run::RunFiles files = filesOfFirstRun(options);
        own = {io::identityOf(files.pathOf(run::Output::log)), io::identityOf(files.pathOf(run::Output::energies)),
               io::identityOf(files.pathOf(files.checkpointOut))};
    });
    const std::vector<Names> all = comm::gatherValues(ranks, std::vector{own});
    comm::together(ranks, [&] {
        for (const Names& other : all) {
            if (other != own && std::ranges::find_first_of(other, own) != other.end())
                throw Error(
                    "Ranks name some of the same files, but not all. Give separate runs each their own -deffnm or "
                    "directory.");
        }
    });
    return static_cast<int>(std::ranges::find(all, own) - all.begin());
}

TaskClaim::TaskClaim(run::Options& options, const comm::Ranks& ranks) {
    if (ranks.whyApart().empty()) return;
    const std::string log = filesOfFirstRun(options).pathOf(run::Output::log);
    const std::string refusal =
        fmt::format("Another task also writes {}. {} Or give each task its own files.", log, ranks.whyApart());
    if (!lock_.emplace(log + ".lock").tryLock()) throw Error(refusal);
    if (slurmVariable("SLURM_STEP_ID").empty()) return;
    // The other task may be over already.
    const std::string step = fmt::format("This run is, of Slurm's step {}.{}, task ", slurmVariable("SLURM_JOB_ID"),
                                         slurmVariable("SLURM_STEP_ID"));
    options.notes.push_back(step + slurmVariable("SLURM_PROCID") + '.');
    const std::string text = io::readText(log);
    if (text.find(step) == std::string::npos || text.find(options.notes.back()) != std::string::npos) return;
    static_cast<void>(std::remove(lock_->path().c_str()));
    throw Error(refusal);
}

TaskClaim::~TaskClaim() {
    if (lock_) static_cast<void>(std::remove(lock_->path().c_str()));
}

}  // namespace wavemd::ensemble
