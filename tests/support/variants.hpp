#pragma once

#include <cstdint>

#include "md/model/variants.hpp"

// Changes to the built-in systems that several suites test.
namespace wavemd::test {

using md::addEnergyGroups;
using md::addWalls;

/// Restates the position restraints for a kind of reference scaling, so that they point at the same places.
void setReferenceScaling(md::System& system, md::ReferenceScaling scaling);

void excludePair(md::Topology& topology, int i, int j);

}  // namespace wavemd::test
