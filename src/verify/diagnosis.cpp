#include "verify/diagnosis.hpp"

#include <algorithm>
#include <numeric>

namespace wavemd::verify {
namespace {

Builds replaced(Builds builds, std::span<const int> kernels, Build remedy) {
    for (const int kernel : kernels) builds[kernel] = std::max(builds[kernel], remedy);
    return builds;
}

/// The check passes with all `candidates` replaced and fails with none. Each round halves its way to the shortest run
/// of candidates that is enough, whose last one must then be at fault.
std::vector<int> bisect(const RunTrial& run, Builds builds, std::span<const int> candidates, Build remedy) {
    std::vector<int> found;
    while (!candidates.empty()) {
        std::size_t failing = 0;
        std::size_t passing = candidates.size();
        while (passing - failing > 1) {
            const std::size_t middle = (failing + passing) / 2;
            (run(replaced(builds, candidates.first(middle), remedy)).passed() ? passing : failing) = middle;
        }
        found.push_back(candidates[passing - 1]);
        builds[found.back()] = remedy;
        candidates = candidates.first(passing - 1);
        if (run(builds).passed()) break;
    }
    return found;
}

/// Confirms each kernel on its own, and gives it the first remedy that works.
std::vector<Culprit> confirm(const RunTrial& run, const Builds& builds, const std::vector<int>& found,
                             std::span<const Build> remedies) {
    std::vector<Culprit> culprits;
    for (const int kernel : found) {
        Builds trial = replaced(builds, found, remedies.back());
        trial[kernel] = builds[kernel];
        const Outcome outcome = run(trial);
        if (outcome.passed()) continue;
        const auto works = [&](Build remedy) {
            trial[kernel] = remedy;
            return remedy == remedies.back() || (remedy > builds[kernel] && run(trial).passed());
        };
        culprits.push_back({kernel, *std::ranges::find_if(remedies, works), outcome});
    }
    return culprits;
}

}  // namespace

std::vector<Culprit> findCulprits(const RunTrial& run, const Builds& builds, const Outcome& failure,
                                  const std::vector<Build>& remedies) {
    std::vector<int> all(builds.size());
    std::iota(all.begin(), all.end(), 0);
    for (std::size_t level = 0; level < remedies.size(); ++level) {
        const Build remedy = remedies[level];
        const int running = failure.running;
        if (running >= 0 && builds[running] < remedy && run(replaced(builds, {&running, 1}, remedy)).passed()) {
            return {{running, remedy, failure}};
        }
        const Outcome allReplaced = run(replaced(builds, all, remedy));
        if (!allReplaced.passed()) continue;
        std::vector<int> candidates = all;
        std::erase_if(candidates, [&](int kernel) { return !allReplaced.reached[kernel] || builds[kernel] >= remedy; });
        return confirm(run, builds, bisect(run, builds, candidates, remedy), std::span(remedies).first(level + 1));
    }
    return {};
}

}  // namespace wavemd::verify
