#include "run/teamwork.hpp"

#include <fmt/core.h>

#include "base/parcel.hpp"
#include "base/processor.hpp"
#include "md/domain/crew.hpp"
#include "run/device_guard.hpp"
#include "verify/report.hpp"

namespace wavemd::run {
namespace {

/// The device opens when the first system comes, so that rank 0 hears of a failure and reports it.
int followRankZero(md::Crew& crew, Backend& backend, const Options& options, const Frontend& frontend) {
    std::optional<DeviceGuard> guard;
    const int rank = crew.ranks().index();
    const auto prepare = [&](const md::System& system, std::string& notes) -> gpu::Device& {
        if (!guard) {
            backend = openBackend(options.backend, crew.ranks(), &crew);
            guard.emplace(options, backend, [](const std::string&) {});
        }
        if (!system.settings.minimises() && !options.files.rerun) frontend.listenForStops();
        notes = fmt::format("Rank {} on {}, {}\n", rank, hostName(), backend.description());
        if (!backend.note.empty()) notes += fmt::format("Note: {}\n", backend.note);
        notes += tuneDevice(backend, options, system.topology.atomCount() / crew.ranks().count());
        notes += guard->verdictText() + guard->compare(system, system.start.x, system.start.box);
        return *backend.device;
    };
    const auto compare = [&](const md::System& system, const std::string& task) {
        std::vector<Float3> x;
        Tensor box;
        unpack(task, x, box);
        const std::string text = guard.value().compare(system, x, box);
        return text.empty() ? text : fmt::format("Rank {}: {}", rank, text);
    };
    return crew.follow({prepare, compare});
}

}  // namespace

int workAsTeam(const Options& options, const comm::Ranks& ranks, const Frontend& frontend, const Lead& lead) {
    if (ranks.count() == 1) return lead(nullptr, frontend);
    Backend ofFollower;
    md::Crew crew(ranks, {options.backend.domains, std::max(options.backend.meshRanks, 0)}, frontend.stopRequests);
    if (!crew.leads()) return followRankZero(crew, ofFollower, options, frontend);
    Frontend ofAll = frontend;
    ofAll.stopRequests = [&] { return std::max(frontend.stopRequests(), crew.stopRequests()); };
    const int exitCode = lead(&crew, ofAll);
    if (crew.isBroken()) ranks.abortAll(exitCode);
    crew.dismiss(exitCode);
    return exitCode;
}

}  // namespace wavemd::run
