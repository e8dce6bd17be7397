#include "md/update/vsites/site_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"

namespace wavemd::md {
namespace {

void addFixedSites(SiteList& list, InteractionKind kind, const InteractionList& entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const std::span<const int> atoms = entries.atoms(i);
        const InteractionParameters& p = entries.parametersOf(i);
        const int armCount = static_cast<int>(atoms.size()) - 2;
        const bool hasThird = armCount == 3 || kind == InteractionKind::site3Out;
        const Double3 used{armCount >= 1 ? p[0] : 0, armCount >= 2 ? p[1] : 0, hasThird ? p[2] : 0};
        list.sites.push_back({atoms[0], atoms[1], static_cast<int>(list.arms.size()), armCount, {kind, used}});
        for (const int atom : atoms.subspan(2)) list.arms.push_back({atom, 0});
    }
}

void addWeightedSites(SiteList& list, const InteractionList& entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const std::span<const int> atoms = entries.atoms(i);
        if (i == 0 || atoms[0] != entries.atoms(i - 1)[0]) {
            list.sites.push_back({atoms[0], atoms[1], static_cast<int>(list.arms.size()), 0, {InteractionKind::siteN}});
        } else {
            list.arms.push_back({atoms[1], entries.parametersOf(i)[1]});
            ++list.sites.back().armCount;
        }
    }
}

/// Moves the sites whose atoms are all in place to the front, level by level.
void sortIntoLevels(SiteList& list, int atomCount) {
    std::vector<bool> waiting(atomCount);
    for (const Site<double>& site : list.sites) waiting[site.atom] = true;
    const auto ready = [&](const Site<double>& site) {
        const auto arms = std::span(list.arms).subspan(site.firstArm, site.armCount);
        return !waiting[site.origin] && std::ranges::none_of(arms, [&](const auto& arm) { return waiting[arm.atom]; });
    };
    for (auto first = list.sites.begin(); first != list.sites.end();) {
        const auto last = std::stable_partition(first, list.sites.end(), ready);
        if (last == first) {
            throw Error(fmt::format("Virtual site {} cannot be placed: sites are built from each other in a circle.",
                                    first->atom + 1));
        }
        for (; first != last; ++first) waiting[first->atom] = false;
        list.levelStarts.push_back(static_cast<int>(last - list.sites.begin()));
    }
}

}  // namespace

SiteList SiteList::of(const Topology& topology) {
    SiteList list;
    for (int kind = static_cast<int>(InteractionKind::site1); kind < static_cast<int>(InteractionKind::siteN); ++kind) {
        addFixedSites(list, InteractionKind{kind}, topology.interactions[InteractionKind{kind}]);
    }
    addWeightedSites(list, topology.interactions[InteractionKind::siteN]);
    sortIntoLevels(list, topology.atomCount());
    return list;
}

void SiteList::setVelocities(const Box<double>& box, double timeStep, std::span<const Float3> x,
                             std::span<Float3> v) const {
    // A central difference over this time is exact to a float's rounding: arms turn by about 1e-4 rad in it.
    const double time = 1e-3 * timeStep;
    for (const Site<double>& site : sites) {
        const Double3 originX = x[site.origin].as<double>();
        const Double3 originV = v[site.origin].as<double>();
        const auto offsetAt = [&](double t) {
            return siteOffset(site, arms, [&](int atom) {
                return box.nearestImage(x[atom].as<double>() - originX) + (v[atom].as<double>() - originV) * t;
            });
        };
        v[site.atom] = (originV + (offsetAt(time) - offsetAt(-time)) / (2 * time)).as<float>();
    }
}

}  // namespace wavemd::md
