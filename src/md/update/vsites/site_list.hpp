#pragma once

#include <span>
#include <vector>

#include "md/model/box.hpp"
#include "md/model/topology.hpp"
#include "md/update/vsites/site_formulas.hpp"

namespace wavemd::md {

/// All virtual sites, in levels: a site is built from atoms and from sites of earlier levels.
struct SiteList {
    std::vector<Site<double>> sites;
    std::vector<SiteArm<double>> arms;
    std::vector<int> levelStarts{0};  // one for each level and one more

    /// Throws an Error if sites are built from each other in a circle.
    static SiteList of(const Topology& topology);

    /// Gives each site the velocity that follows from those of its atoms.
    void setVelocities(const Box<double>& box, double timeStep, std::span<const Float3> x, std::span<Float3> v) const;
};

}  // namespace wavemd::md
