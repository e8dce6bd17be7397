#pragma once

#include "md/model/system.hpp"

// Changes to the built-in systems.
namespace wavemd::md {

/// Gives the atoms to `count` energy groups in turn.
void addEnergyGroups(System& system, int count);

/// Makes the system a slab with pbc = xy between two walls of LJ type 0, 0.3 nm from the nearest atoms. Under PME it
/// gets the slab correction. The box must have an upright third vector.
void addWalls(System& system, WallKind kind);

/// Restates the position restraints for a kind of reference scaling, so that they point at the same places.
void setReferenceScaling(System& system, ReferenceScaling scaling);

/// Gives the system three lambda states with Beutler's soft core, and puts it in the middle one. Every `stride`th atom
/// changes: by turns it vanishes, appears, or takes another charge and type. So does every other set of parameters.
void addPerturbation(System& system, int stride);

/// Gives each molecule of makeChains() every kind for which isPolymerKind() holds, and the tables for them.
void addPolymerTerms(System& system);

/// Gives the molecules of makeChains() distance restraints of each sort, and orientation restraints in two experiments.
void addNmrRestraints(System& system);

void excludePair(Topology& topology, int i, int j);

}  // namespace wavemd::md
