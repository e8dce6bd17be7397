#pragma once

#include <vector>

#include "md/atoms/holding.hpp"
#include "md/update/constraints/constraint_list.hpp"
#include "md/update/vsites/site_list.hpp"

// Each atom has a home rank for the whole run, which moves it and computes its listed terms. A home is a range of atom
// numbers that no constraint or virtual site reaches out of.
namespace wavemd::md {

/// The first atom of each of `homes` ranges of about equal work, and the end of the last. Some may be empty.
std::vector<int> homeStarts(const Topology& topology, int homes);

/// The other atoms that the terms of a home may need, and those of `more`, in ascending order.
std::vector<int> guestsOf(const Topology& topology, const Holding& home, std::vector<int> more);

ConstraintList ownConstraints(const ConstraintList& all, const Holding& home);
SiteList ownSites(const SiteList& all, const Holding& home);

}  // namespace wavemd::md
