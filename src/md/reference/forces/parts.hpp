#pragma once

#include "md/forces/alchemy/mixed_terms.hpp"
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

void addResult(const ForceResult& part, double weight, ForceResult& sum);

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

template <std::size_t Count>
Links<double, Count> linksOf(const Frame& frame, std::span<const int> atoms) {
    Links<double, Count> links{};
    for (std::size_t k = 0; k + 1 < atoms.size(); ++k) {
        links[k] = shortestImage(frame.box, frame.x[atoms[k + 1]] - frame.x[atoms[k]]);
    }
    return links;
}

inline void addLinkForces(ForceResult& result, std::span<const int> atoms, std::span<const Double3> links,
                          std::span<const Double3> gradient) {
    for (std::size_t k = 0; k + 1 < atoms.size(); ++k) {
        result.forces[atoms[k]] += gradient[k];
        result.forces[atoms[k + 1]] -= gradient[k];
        result.virial += outer(links[k], gradient[k] / 2);
    }
}

void addShortRange(const Frame& frame, ForceResult& result);
std::vector<Double3> shortRangeForcesOn(const Frame& frame, std::span<const int> atoms);
std::vector<double> shortRangeMagnitudes(const Frame& frame);
/// The pairs of these atoms inside the cut-off, each once and with x_i - x_j, but for the excluded ones.
std::vector<std::pair<Int2, Double3>> pairsAround(const Frame& frame, const std::vector<PerturbedAtom>& atoms);

void addMeshes(const Frame& frame, ForceResult& result);
void addBonded(const Frame& frame, ForceResult& result);
/// Either those that lambda changes, or the others.
void addPolymerTerms(const Frame& frame, const Lambdas& lambdas, bool perturbed, ForceResult& result);
void addPerturbed(const Frame& frame, const MixedLists<double>& lists, const Lambdas& lambdas, ForceResult& result);

}  // namespace wavemd::md::reference
