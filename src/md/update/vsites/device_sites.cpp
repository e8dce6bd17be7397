#include "md/update/vsites/device_sites.hpp"

#include "gpu/launch.hpp"

namespace wavemd::md {

DeviceSites::DeviceSites(gpu::Stream& stream, const SiteList& list, const std::vector<bool>& inUpdate,
                         const AtomsView& atoms)
    : atoms_(atoms) {
    std::vector<Site<float>> sites;
    for (std::size_t level = 0; level + 1 < list.levelStarts.size(); ++level) {
        const std::size_t first = sites.size();
        const auto append = [&](bool wanted) {
            for (int i = list.levelStarts[level]; i < list.levelStarts[level + 1]; ++i) {
                const auto& [atom, origin, firstArm, armCount, rule] = list.sites[i];
                if (inUpdate[i] != wanted) continue;
                sites.push_back({atom, origin, firstArm, armCount, {rule.kind, rule.p.as<float>()}});
            }
            return sites.size() - first;
        };
        const std::size_t countNotInUpdate = append(false);
        levels_.push_back({first, append(true), countNotInUpdate});
    }
    std::vector<SiteArm<float>> arms;
    arms.reserve(list.arms.size());
    for (const SiteArm<double>& arm : list.arms) arms.push_back({arm.atom, static_cast<float>(arm.weight)});
    sites_ = gpu::toDevice(stream, sites);
    arms_ = gpu::toDevice(stream, arms);
}

template <class Kernel>
void DeviceSites::launch(gpu::Stream& stream, const Level& level, SiteChoice choice) const {
    const std::size_t count = choice == SiteChoice::all ? level.count : level.countNotInUpdate;
    gpu::launch(stream, gpu::items(count), Kernel{{atoms_, sites_.span().subspan(level.first, count), arms_.span()}});
}

void DeviceSites::place(gpu::Stream& stream, SiteChoice choice) const {
    for (const Level& level : levels_) launch<PlaceSites>(stream, level, choice);
}

void DeviceSites::spread(gpu::Stream& stream, SiteChoice choice, bool virial) const {
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
        if (virial) {
            launch<SpreadSitesWithVirial>(stream, *level, choice);
        } else {
            launch<SpreadSites>(stream, *level, choice);
        }
    }
}

}  // namespace wavemd::md
