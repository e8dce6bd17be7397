#pragma once

#include <vector>

#include "md/atoms/holding.hpp"
#include "md/update/constraints/network.hpp"
#include "md/update/vsites/site_list.hpp"

// An update group is what one thread moves: a star or a triangle of constraints, or a free atom. Velocities are stored
// in places, member by member within each kind of group, so that the threads of a wave read neighbouring places.
namespace wavemd::md {

/// The groups of one kind.
struct GroupRange {
    int firstItem = 0;  // a multiple of the widest wave
    int count = 0;
    int firstPlace = 0;

    WAVEMD_HOST_DEVICE int place(int group, int member) const { return firstPlace + member * count + group; }
};

struct GroupRanges {
    GroupRange stars;
    GroupRange triangles;  // their virtual sites are members 3 and 4
    GroupRange networks;   // their members, one to an item, which only take over what MoveNetworks has found
    GroupRange singles;
    int sitesPerTriangle = 0;

    static constexpr int mostSitesPerTriangle = 2;
};

struct UpdateGroups {
    GroupRanges ranges;
    std::vector<int> atomOfPlace;        // -1 for a member that a group lacks. Every particle has a place.
    std::vector<Float4> squaredLengths;  // at the item of each star and triangle
    std::vector<Float4> siteParameters;  // of outOfPlaneOffset(), at site * triangles + triangle
    std::vector<bool> siteInUpdate;      // for each site of the SiteList
    NetworkLayout networks;

    static UpdateGroups of(const System& system, const ConstraintList& constraints, const SiteList& sites,
                           const Holding& holding = {});
};

}  // namespace wavemd::md
