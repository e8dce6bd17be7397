#include "ensemble/walkers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "comm/agreement.hpp"
#include "comm/gather.hpp"
#include "ensemble/member_jobs.hpp"

namespace wavemd::ensemble {
namespace {

modules::Sharing sharingOf(const run::Job& job) {
    const modules::ModuleList modules(job.input);
    return modules.learner() != nullptr ? modules.learner()->sharing() : modules::Sharing{};
}

struct Member {
    modules::Sharing sharing;
    std::int64_t firstStep = 0, lastStep = 0;
};

std::vector<Member> allMembers(const std::vector<run::Job>& jobs, const comm::Ranks& ranks) {
    std::vector<Member> own;
    comm::together(ranks, [&] {
        for (const run::Job& job : jobs) own.push_back({sharingOf(job), job.firstStep, job.lastStep});
    });
    return comm::gatherValues(ranks, own);
}

}  // namespace

std::vector<int> agreeOnSharing(std::vector<run::Job>& jobs, const run::Options& options, const comm::Ranks& ranks) {
    std::map<std::string, int> sharers;
    for (const Member& member : allMembers(jobs, ranks)) {
        for (const auto& [subject, bytes] : member.sharing.subjects) ++sharers[subject];
    }
    if (std::ranges::all_of(sharers, [](const auto& entry) { return entry.second == 1; })) return {};
    rewindToCommonStep(jobs, options, ranks);
    for (run::Job& job : jobs) job.input.sharers = sharers;

    const std::vector<Member> members = allMembers(jobs, ranks);
    std::map<std::string, std::string> agreed;
    for (std::size_t k = 0; k < members.size(); ++k) {
        const Member& member = members[k];
        const auto refuse = [&](const std::string& difference) {
            throw comm::AgreedFailure(
                fmt::format("{} cannot share a bias with the simulations before it, since they differ in {}.",
                            options.directories[k], difference));
        };
        if (member.sharing.intervals != members[0].sharing.intervals)
            refuse("the steps at which they update or write it");
        if (member.firstStep != members[0].firstStep || member.lastStep != members[0].lastStep)
            refuse("their first or last step");
        for (const auto& [subject, bytes] : member.sharing.subjects) {
            if (agreed.try_emplace(subject, bytes).first->second != bytes) refuse("the settings of " + subject);
        }
    }
    return members[0].sharing.intervals;
}

Walkers::Walkers(std::vector<run::DynamicsRun*> runs, gpu::Convoys& convoys, std::vector<int> intervals,
                 const comm::Ranks& ranks)
    : Lockstep(std::move(runs), convoys, ranks), intervals_(std::move(intervals)), offers_(this->runs().size()) {
    planNextMeeting(this->runs()[0]->job().firstStep);
}

void Walkers::planNextMeeting(std::int64_t earliestStep) {
    for (run::DynamicsRun* run : runs()) run->pauseBefore(nextMeeting(earliestStep, intervals_) + 1);
}

bool Walkers::prepare(std::size_t run, std::int64_t /*step*/) {
    const bool isDue = runs()[run]->isDueToLearn();
    offers_[run] = isDue ? runs()[run]->offer() : modules::Offers{};
    return isDue;
}

/// The sums follow the order of the members, so they do not depend on the ranks.
void Walkers::confer(std::int64_t /*step*/) {
    modules::Offers sums;
    for (const modules::Offers& offers : comm::gatherValues(ranks(), offers_)) {
        for (const auto& [subject, lists] : offers) {
            const auto [entry, isNew] = sums.try_emplace(subject, lists);
            for (std::size_t k = 0; k < lists.size() && !isNew; ++k) {
                std::vector<double>& sum = entry->second[k];
                if (sum.size() != lists[k].size())
                    throw Error(fmt::format(
                        "The simulations of {} are at different stages. Their checkpoints do not belong together.",
                        subject));
                std::ranges::transform(sum, lists[k], sum.begin(), std::plus());
            }
        }
    }
    inEachRun([&](std::size_t run) {
        if (runs()[run]->isDueToLearn()) runs()[run]->learn(sums);
    });
}

}  // namespace wavemd::ensemble
