#pragma once

#include "md/model/box.hpp"
#include "md/model/system.hpp"
#include "md/reference/forces/reference_forces.hpp"

// The parts of ReferenceForces. Each adds to a result.
namespace wavemd::md::reference {

struct Frame {
    const System* system;
    std::span<const Double3> x;
    Box<double> box;
};

ForceResult emptyResult(const Topology& topology);

/// Adds to a term, and to its share for two energy groups.
void addGroupEnergy(ForceResult& result, const Topology& topology, GroupPairTerm term, const Int2& groups,
                    double energy);

inline Int2 energyGroupsOf(const Topology& topology, int i, int j) {
    return {topology.energyGroups.of(i), topology.energyGroups.of(j)};
}

/// `d` is x_i - x_j.
inline void addPairForce(ForceResult& result, int i, int j, const Double3& d, double forceOverR) {
    result.forces[i] += d * forceOverR;
    result.forces[j] -= d * forceOverR;
    result.virial += outer(d, d * (-forceOverR / 2));
}

void addShortRange(const Frame& frame, ForceResult& result);
std::vector<Double3> shortRangeForcesOn(const Frame& frame, std::span<const int> atoms);
std::vector<double> shortRangeMagnitudes(const Frame& frame);

void addMeshes(const Frame& frame, ForceResult& result);
void addBonded(const Frame& frame, ForceResult& result);

}  // namespace wavemd::md::reference
