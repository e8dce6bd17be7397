#pragma once

#include <cstdint>

#include "md/model/system.hpp"

// Changes to the built-in systems that several suites test.
namespace wavemd::test {

/// Gives the atoms to `count` energy groups in turn.
void addEnergyGroups(md::System& system, int count);

/// Makes the system a slab with pbc = xy between two walls of LJ type 0, 0.3 nm from the nearest atoms. Under PME it
/// gets the slab correction. The box must have an upright third vector.
void addWalls(md::System& system, md::WallKind kind);

/// Restates the position restraints for a kind of reference scaling, so that they point at the same places.
void setReferenceScaling(md::System& system, md::ReferenceScaling scaling);

void excludePair(md::Topology& topology, int i, int j);

}  // namespace wavemd::test
