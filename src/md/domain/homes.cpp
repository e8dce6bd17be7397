#include "md/domain/homes.hpp"

#include <algorithm>
#include <numeric>

#include "md/model/interaction_table.hpp"

namespace wavemd::md {

std::vector<int> homeStarts(const Topology& topology, int homes) {
    const int atoms = topology.atomCount();
    constexpr int workOfAnAtom = 2;  // in listed terms
    std::vector<std::int64_t> work(atoms, workOfAnAtom);
    std::vector<int> reach(atoms);  // the last atom that must share the home of each
    for (const InteractionRow& row : interactionTable) {
        const InteractionList& list = topology.interactions[row.kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            const auto [low, high] = std::ranges::minmax(list.atoms(i));
            ++work[low];
            if (row.family == Family::constraint || row.family == Family::site) reach[low] = std::max(reach[low], high);
        }
    }
    std::partial_sum(work.begin(), work.end(), work.begin());
    std::vector<int> starts{0};
    for (int atom = 0, tied = 0; atom < atoms; ++atom) {
        tied = std::max(tied, reach[atom]);
        while (tied <= atom && std::ssize(starts) <= homes && work[atom] * homes >= work.back() * std::ssize(starts))
            starts.push_back(atom + 1);
    }
    return starts;
}

std::vector<int> guestsOf(const Topology& topology, const Holding& home, std::vector<int> more) {
    const auto isOwn = [&](int atom) { return home.owns(atom); };
    const auto invite = [&](std::span<const int> atoms) {
        std::ranges::remove_copy_if(atoms, std::back_inserter(more), isOwn);
    };
    std::erase_if(more, isOwn);
    for (const InteractionRow& row : interactionTable) {
        const InteractionList& list = topology.interactions[row.kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            if (std::ranges::any_of(list.atoms(i), isOwn)) invite(list.atoms(i));
        }
    }
    for (int atom = home.first; atom < home.end; ++atom) invite(topology.exclusions.of(atom));
    std::ranges::sort(more);
    more.erase(std::unique(more.begin(), more.end()), more.end());
    return more;
}

ConstraintList ownConstraints(const ConstraintList& all, const Holding& home) {
    const auto measured = std::ranges::count_if(std::span(all.mobile).first(all.measuredCount),
                                                [&](const DistanceConstraint& c) { return home.owns(c.from); });
    return {{}, home.own(all.mobile, &DistanceConstraint::from), static_cast<int>(measured)};
}

SiteList ownSites(const SiteList& all, const Holding& home) {
    SiteList own;
    for (std::size_t level = 0; level + 1 < all.levelStarts.size(); ++level) {
        for (int i = all.levelStarts[level]; i < all.levelStarts[level + 1]; ++i) {
            const Site<double>& site = all.sites[i];
            if (!home.owns(site.atom)) continue;
            own.sites.emplace_back(site).firstArm = static_cast<int>(own.arms.size());
            std::copy_n(all.arms.begin() + site.firstArm, site.armCount, std::back_inserter(own.arms));
        }
        own.levelStarts.push_back(static_cast<int>(own.sites.size()));
    }
    return own;
}

}  // namespace wavemd::md
