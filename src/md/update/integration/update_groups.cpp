#include "md/update/integration/update_groups.hpp"

#include <algorithm>
#include <optional>

#include "gpu/wave_sizes.hpp"

namespace wavemd::md {
namespace {

struct Cluster {
    std::array<int, 3 + GroupRanges::mostSitesPerTriangle> members{-1, -1, -1, -1, -1};
    Float3 squaredLengths;
};

bool touches(const DistanceConstraint& c, int atom) { return c.from == atom || c.to == atom; }
float squaredLength(const DistanceConstraint& c) { return static_cast<float>(c.length * c.length); }

std::optional<Cluster> asStar(std::span<const DistanceConstraint> set) {
    if (set.size() > 3) return {};
    Cluster star;
    const int centre = touches(set.back(), set[0].from) ? set[0].from : set[0].to;
    star.members[0] = centre;
    for (int bond = 0; bond < std::ssize(set); ++bond) {
        const int leaf = set[bond].otherThan(centre);
        if (!touches(set[bond], centre) || std::ranges::count(star.members, leaf) > 0) return {};
        star.members[bond + 1] = leaf;
        star.squaredLengths[bond] = squaredLength(set[bond]);
    }
    return star;
}

std::optional<Cluster> asTriangle(std::span<const DistanceConstraint> set) {
    const std::optional<Cluster> corner = set.size() == 3 ? asStar(set.first(2)) : std::nullopt;
    if (!corner || !touches(set[2], corner->members[1]) || !touches(set[2], corner->members[2])) return {};
    Cluster triangle = *corner;
    triangle.squaredLengths.z = squaredLength(set[2]);
    return triangle;
}

/// Hands each site that is built like a water's to the triangle that it is built from.
void attachSites(const SiteList& list, int atomCount, std::vector<Cluster>& triangles, UpdateGroups& groups) {
    std::vector<int> triangleOfOrigin(atomCount, -1);
    for (int t = 0; t < std::ssize(triangles); ++t) triangleOfOrigin[triangles[t].members[0]] = t;
    for (std::size_t i = 0; i < list.sites.size(); ++i) {
        const Site<double>& site = list.sites[i];
        const int t = triangleOfOrigin[site.origin];
        const InteractionKind kind = site.rule.kind;
        if (t < 0 || (kind != InteractionKind::site3 && kind != InteractionKind::site3Out)) continue;
        auto& members = triangles[t].members;
        const int free = static_cast<int>(std::ranges::find(members, -1) - members.begin());
        const bool sameArms =
            list.arms[site.firstArm].atom == members[1] && list.arms[site.firstArm + 1].atom == members[2];
        if (!sameArms || free == std::ssize(members)) continue;
        members[free] = site.atom;
        groups.siteInUpdate[i] = true;
        groups.ranges.sitesPerTriangle = std::max(groups.ranges.sitesPerTriangle, free - 2);
        groups.siteParameters.resize(groups.ranges.sitesPerTriangle * triangles.size());
        groups.siteParameters[(free - 3) * triangles.size() + t] = withW(site.rule.p.as<float>(), 0);
    }
}

/// Appends the clusters' places and items, and pads the items to whole waves.
GroupRange appendClusters(const std::vector<Cluster>& clusters, int members, UpdateGroups& groups) {
    const GroupRange range{static_cast<int>(groups.squaredLengths.size()), static_cast<int>(clusters.size()),
                           static_cast<int>(groups.atomOfPlace.size())};
    for (int member = 0; member < members; ++member) {
        for (const Cluster& cluster : clusters) groups.atomOfPlace.push_back(cluster.members[member]);
    }
    for (const Cluster& cluster : clusters) groups.squaredLengths.push_back(withW(cluster.squaredLengths, 0));
    groups.squaredLengths.resize(gpu::wholeWaves(range.firstItem + range.count));
    return range;
}

/// Appends the members of the networks, then the free atoms, then the remaining sites.
void appendTheRest(const Topology& topology, const Holding& holding, UpdateGroups& groups) {
    std::vector<int>& places = groups.atomOfPlace;
    const std::vector<int>& members = groups.networks.members;
    groups.ranges.networks = {static_cast<int>(groups.squaredLengths.size()), static_cast<int>(members.size()),
                              static_cast<int>(places.size())};
    places.insert(places.end(), members.begin(), members.end());

    std::vector<bool> placed(topology.atomCount());
    for (const int atom : places) {
        if (atom >= 0) placed[atom] = true;
    }
    const auto append = [&](ParticleKind kind) {
        for (int atom = 0; atom < topology.atomCount(); ++atom) {
            if (holding.owns(atom) && !placed[atom] && topology.particleKinds[atom] == kind) places.push_back(atom);
        }
    };
    const int firstPlace = static_cast<int>(places.size());
    append(ParticleKind::atom);
    groups.ranges.singles = {gpu::wholeWaves(groups.ranges.networks.firstItem + groups.ranges.networks.count),
                             static_cast<int>(places.size()) - firstPlace, firstPlace};
    append(ParticleKind::virtualSite);
}

}  // namespace

UpdateGroups UpdateGroups::of(const System& system, const ConstraintList& constraints, const SiteList& sites,
                              const Holding& holding) {
    const int atomCount = system.topology.atomCount();
    const CoupledSets sets(constraints, atomCount);
    std::vector<Cluster> stars;
    std::vector<Cluster> triangles;
    std::vector<std::span<const DistanceConstraint>> networks;
    for (int set = 0; set < sets.count(); ++set) {
        if (std::ranges::any_of(sets[set], [](const DistanceConstraint& c) { return c.change != 0; })) {
            networks.push_back(sets[set]);  // only their kernel sums dH/dlambda
        } else if (const std::optional<Cluster> triangle = asTriangle(sets[set])) {
            triangles.push_back(*triangle);
        } else if (const std::optional<Cluster> star = asStar(sets[set])) {
            stars.push_back(*star);
        } else {
            networks.push_back(sets[set]);
        }
    }

    UpdateGroups groups{.siteInUpdate = std::vector<bool>(sites.sites.size()),
                        .networks = NetworkLayout::of(system, networks)};
    // The other integrators use the forces of a step twice.
    const Integrator integrator = system.settings.integrator;
    if (!sites.sites.empty() && (integrator == Integrator::leapFrog || integrator == Integrator::stochastic)) {
        attachSites(sites, atomCount, triangles, groups);
    }
    groups.ranges.stars = appendClusters(stars, 4, groups);
    groups.ranges.triangles = appendClusters(triangles, 3 + groups.ranges.sitesPerTriangle, groups);
    appendTheRest(system.topology, holding, groups);
    return groups;
}

}  // namespace wavemd::md
