#include "md/neighbours/list_schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "md/atoms/slots.hpp"
#include "md/model/force_options.hpp"
#include "md/model/system.hpp"
#include "md/neighbours/leeway.hpp"
#include "md/neighbours/mobility.hpp"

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
    constexpr double pruningPerEntry = 0.5;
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

/// effectiveDensity() counts each atom in its own cell, and in a gas that is most of it.
double densityOfOthers(const System& system, double density) {
    return std::max(density - std::pow(system.settings.longestCutOff(), -3),
                    system.topology.atomCount() / determinant(system.start.box));
}

/// The radius and the errors of one list.
class ListSizes {
public:
    ListSizes(const System& system, double density)
        : buffers_(system, density),
          cutOff_(system.settings.longestCutOff()),
          core_(std::ranges::max(repulsiveCores(system))),
          freePath_(1 / (std::numbers::pi * core_ * core_ * densityOfOthers(system, density))) {}

    double forTolerances(int interval, double share) const { return cutOff_ + buffers_.bufferFor(interval, share); }

    /// Few pairs are missed in a gas, however far atoms fly. This radius leaves even the fastest their leeway.
    double forFlight(int interval) const {
        constexpr double deviations = 6;  // one atom in ten million is faster
        return core_ > 0 ? core_ + 2 * std::min(deviations * buffers_.widestSpread(interval), freePath_) : 0;
    }

    /// An inner list of this radius has a Leeway::stride that few moves exceed. With less, most steps would search.
    double forStrides(int interval) const {
        constexpr double deviations = 5;
        return core_ > 0 ? core_ + 2 * (interval - 1) * deviations * buffers_.widestSpread(2) / Leeway::evenShare : 0;
    }

    ListErrors errors(int interval, double radius) const { return buffers_.errors(interval, radius - cutOff_); }

private:
    VerletBuffer buffers_;
    double cutOff_, core_, freePath_;
};

/// `fixedInterval` is 0, or the only interval of searches. The outer list then reaches at least `leastRadius`.
ListSchedule cheapestSchedule(const System& system, double density, int atomsOnDevice, int fixedInterval,
                              double leastRadius) {
    const ListSizes sizes(system, density);
    const double cutOff = system.settings.longestCutOff();
    // Intervals that divide the usual intervals of output and coupling.
    std::vector<int> searchIntervals{1, 2, 5, 10, 20, 25, 50, 100};
    if (fixedInterval > 0) searchIntervals = {fixedInterval};
    std::vector<std::pair<int, double>> prunings;
    for (const int interval : {2, 4, 5, 6, 8, 10, 12, 16, 20}) {
        prunings.emplace_back(interval, std::max({sizes.forTolerances(interval, 1 - outerShare),
                                                  sizes.forFlight(interval), sizes.forStrides(interval)}));
    }

    std::vector<ListSchedule> candidates;
    for (const int interval : searchIntervals) {
        const double least = fixedInterval > 0 || interval == 1 ? leastRadius : sizes.forFlight(interval);
        const double alone = std::max(sizes.forTolerances(interval, 1), least);
        candidates.push_back({interval, interval, cutOff, alone, alone, sizes.errors(interval, alone)});
        if (system.settings.multipleSteps.slows(SlowForce::nonbonded))
            continue;  // some clusters would miss their turns
        if (bathTemperature(system.settings) == 0 && interval <= system.settings.pairList.interval) continue;
        const double outer = std::max(sizes.forTolerances(interval, outerShare), least);
        const ListErrors outerErrors = sizes.errors(interval, outer);
        for (const auto& [pruneInterval, inner] : prunings) {
            if (pruneInterval >= interval || inner >= outer) break;
            const ListErrors innerErrors = sizes.errors(pruneInterval, inner);
            candidates.push_back(
                {interval,
                 pruneInterval,
                 cutOff,
                 outer,
                 inner,
                 {outerErrors.drift + innerErrors.drift, outerErrors.pressure + innerErrors.pressure}});
        }
    }
    return std::ranges::min(candidates, {}, [&](const ListSchedule& schedule) {
        const bool fits = schedule.outerRadius <= longestRadius(system);
        return fits ? scheduleCost(schedule, density, atomsOnDevice) : HUGE_VAL;
    });
}

}  // namespace

ListSchedule chooseListSchedule(const System& system, const ForceOptions& options, double density) {
    const Settings& settings = system.settings;
    const double cutOff = settings.longestCutOff();
    if (options.everyStepSearches) return {1, 1, cutOff, cutOff, cutOff, {}};

    ListSchedule schedule;
    const int atoms = (system.topology.atomCount() + options.regions - 1) / options.regions;
    const int longest = std::max(settings.pairList.interval, 1);
    const int interval = options.searchInterval > 0 ? options.searchInterval : longest;
    const double radius = std::max(settings.pairList.radius, cutOff);
    if (settings.pairList.driftTolerance > 0 && bathTemperature(settings) > 0) {
        // Under deform, the steps at which atoms are wrapped show in the virial of constraints.
        const bool keeps = longest == 1 || settings.drive.deforms();
        schedule = cheapestSchedule(system, density, atoms, keeps ? interval : options.searchInterval, cutOff);
    } else if (settings.pairList.driftTolerance > 0) {
        // The temperature may end up anywhere, so the input's own list is the least that will do, if the box holds it.
        schedule = cheapestSchedule(system, density, atoms, interval, radius);
        while (options.searchInterval == 0 && schedule.searchInterval > 1 &&
               schedule.outerRadius > longestRadius(system)) {
            schedule = cheapestSchedule(system, density, atoms, schedule.searchInterval / 2, radius);
        }
    } else {
        if (interval > longest) {
            throw Error(fmt::format(
                "With verlet-buffer-tolerance = -1, the input's rlist serves its nstlist of {}, and would miss "
                "pairs over {} steps. Lower -nstlist, or set a tolerance.",
                longest, interval));
        }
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
