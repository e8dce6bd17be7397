#pragma once

#include <string>
#include <vector>

#include "md/model/system.hpp"

// Plain systems that are made from one with free energy.
namespace wavemd::md {

/// The component that mixes the parameters of a kind.
Lambda lambdaOf(InteractionKind kind);

/// Returns its number.
int addTypeWithoutLj(Topology& topology);

/// Sets the topology's plain values from its ends. Masses and parameters become those of the first step. An atom takes
/// the charge and the LJ type of its stronger end, so that estimates, such as that of the list's buffer, hold for both.
void setStandIn(System& system);

/// State A for an `end` of 0 and state B for 1, without free energy.
System endState(System system, int end);

/// Only the listed interactions that lambda changes.
System perturbedPart(System system);
/// Only the others, and neither charge nor LJ on perturbed atoms.
System unperturbedPart(System system);

/// Of the meshes, corrections, walls and fields, only those that belong to `coulomb` or to `vdw`; none for any other.
System withLongRangeOf(System system, Lambda which);

/// Whether the ends of any atom differ in what belongs to `mass`, `coulomb` or `vdw`.
bool perturbsAtoms(const Topology& topology, Lambda which);
bool perturbsConstraints(const Topology& topology);

std::vector<float> chargesAt(const Topology& topology, const Lambdas& lambdas);
Ends<double> totalMasses(const Topology& topology);

/// What GROMACS cannot perturb either, each by its name.
std::vector<std::string> unsupportedPerturbations(const System& system);

}  // namespace wavemd::md
