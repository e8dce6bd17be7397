#include "md/neighbours/list_schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "md/atoms/slots.hpp"
#include "md/model/force_options.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

/// The errors of the two lists add, so they share the tolerances.
constexpr double outerShare = 0.4;

/// The work of a step for each cluster. The unit is the work of the forces from one list entry.
double scheduleCost(const ListSchedule& schedule, double density, int atoms) {
    const double clusterRadius = 0.5 * std::cbrt(clusterSize / density);
    const auto entries = [&](double radius) {
        return 2 * std::numbers::pi / 3 * std::pow(radius + clusterRadius, 3) * density;
    };
    constexpr double pruningPerEntry = 0.3;
    constexpr double searchPerEntry = 1.5;
    constexpr double sortPerCluster = 150;
    constexpr double launchesPerSearch = 8e6;  // a search is many short kernels and a wait, whatever the size
    // A large system gives up some speed for lists that are a third smaller, since they are most of its memory.
    const double memoryPerEntry = 0.07 * std::min(1., atoms / 1e6);
    const double outer = entries(schedule.outerRadius);
    const double search = searchPerEntry * outer + sortPerCluster + launchesPerSearch * clusterSize / atoms;
    return entries(schedule.innerRadius) + (pruningPerEntry / schedule.pruneInterval + memoryPerEntry) * outer +
           search / schedule.searchInterval;
}

/// The images that a list entry can name reach one box length; a tenth is left for the box to shrink.
double longestRadius(const System& system) {
    const Tensor& box = system.start.box;
    return 0.9 * std::min({box.x.x, box.y.y, system.settings.periodicAxes == 3 ? box.z.z : HUGE_VAL});
}

ListSchedule cheapestSchedule(const System& system, const ForceOptions& options, double density, double cutOff) {
    const VerletBuffer buffers(system, density);
    // Intervals that divide the usual intervals of output and coupling.
    std::vector<int> searchIntervals{1, 2, 5, 10, 20, 25, 50, 100};
    if (options.searchInterval > 0) searchIntervals = {options.searchInterval};
    std::vector<std::pair<int, double>> prunings;
    for (const int interval : {2, 4, 5, 6, 8, 10, 12, 16, 20}) {
        prunings.emplace_back(interval, buffers.bufferFor(interval, 1 - outerShare));
    }

    std::vector<ListSchedule> candidates;
    for (const int interval : searchIntervals) {
        const double alone = buffers.bufferFor(interval);
        candidates.push_back(
            {interval, interval, cutOff, cutOff + alone, cutOff + alone, buffers.errors(interval, alone)});
        const double outer = buffers.bufferFor(interval, outerShare);
        const ListErrors outerErrors = buffers.errors(interval, outer);
        for (const auto& [pruneInterval, inner] : prunings) {
            if (pruneInterval >= interval) break;
            const ListErrors innerErrors = buffers.errors(pruneInterval, inner);
            candidates.push_back(
                {interval,
                 pruneInterval,
                 cutOff,
                 cutOff + outer,
                 cutOff + inner,
                 {outerErrors.drift + innerErrors.drift, outerErrors.pressure + innerErrors.pressure}});
        }
    }
    return std::ranges::min(candidates, {}, [&](const ListSchedule& schedule) {
        const bool fits = schedule.outerRadius <= longestRadius(system);
        return fits ? scheduleCost(schedule, density, system.topology.atomCount()) : HUGE_VAL;
    });
}

}  // namespace

ListSchedule chooseListSchedule(const System& system, const ForceOptions& options, double density) {
    const Settings& settings = system.settings;
    const double cutOff = settings.longestCutOff();
    if (options.everyStepSearches) return {1, 1, cutOff, cutOff, cutOff, {}};

    ListSchedule schedule;
    if (settings.pairList.driftTolerance > 0) {
        schedule = cheapestSchedule(system, options, density, cutOff);
    } else {
        const int longest = std::max(settings.pairList.interval, 1);
        const int interval = options.searchInterval > 0 ? options.searchInterval : longest;
        if (interval > longest) {
            throw Error(fmt::format(
                "With verlet-buffer-tolerance = -1, the input's rlist serves its nstlist of {}, and would miss "
                "pairs over {} steps. Lower -nstlist, or set a tolerance.",
                longest, interval));
        }
        const double radius = std::max(settings.pairList.radius, cutOff);
        schedule = {interval, interval, cutOff, radius, radius, {}};
    }
    if (schedule.outerRadius > std::max(cutOff, longestRadius(system))) {
        throw Error(
            fmt::format("A pair list that lasts {} steps needs a radius of {:.3f} nm, and this box allows {:.3f} nm. "
                        "Lower nstlist.",
                        schedule.searchInterval, schedule.outerRadius, longestRadius(system)));
    }
    return schedule;
}

}  // namespace wavemd::md
