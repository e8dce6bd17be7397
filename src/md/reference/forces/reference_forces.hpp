#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.hpp"
#include "md/model/alchemy_state.hpp"
#include "md/model/energy_terms.hpp"

namespace wavemd::md {

struct System;

/// The parts that a potential is made of. Each matches one owner of kernels on a device.
struct ForceParts {
    bool shortRange = false;   // pairs inside the cut-offs, excluded ones too, and the self energies
    bool reciprocal = false;   // the Coulomb and LJ meshes
    bool bonded = false;       // with 1-4 pairs, restraints, and the mesh part of excluded pairs beyond the cut-off
    bool external = false;     // walls and electric fields
    bool corrections = false;  // dispersion, net charge and dipole
    bool perturbed = false;    // the pairs and listed terms that lambda changes, which the first and third part lack

    static constexpr ForceParts all() { return {true, true, true, true, true, true}; }
};

struct ForceResult {
    std::vector<Double3> forces;  // those on virtual sites are not spread
    std::array<double, energyTermCount> energies{};
    /// At groupPairIndex(); empty with one energy group.
    std::vector<std::array<double, groupPairTermCount>> groupPairEnergies;
    Tensor virial;                      // -1/2 sum r (x) F, with the dispersion correction's
    AlchemySample alchemy;              // its slopes and differences
    std::optional<Int2> overstretched;  // the atoms of a bond that is beyond its range

    double& energy(EnergyTerm term) { return energies[static_cast<int>(term)]; }
    double energy(EnergyTerm term) const { return energies[static_cast<int>(term)]; }
    double potential() const {
        double sum = 0;
        for (const double term : energies) sum += term;
        return sum;
    }
};

/// The forces in double precision from plain loops. It shares formulas with the kernels, but no list, mask or
/// reduction. Atoms may be in any periodic image, and virtual sites must be in place.
class ReferenceForces {
public:
    /// Keeps a reference to `system`.
    explicit ReferenceForces(const System& system);

    /// Throws an Error if the box is narrower than twice the cut-off, or an atom is beyond a wall. Without `lambdas`,
    /// it takes those of the first step.
    ForceResult compute(std::span<const Double3> x, const Tensor& box, double time,
                        const ForceParts& parts = ForceParts::all(), const std::optional<Lambdas>& lambdas = {}) const;

    /// The share of compute()'s forces that is slow under mts.
    std::vector<Double3> slowForces(std::span<const Double3> x, const Tensor& box, const Lambdas& lambdas) const;

    /// The short-range, bonded and perturbed forces on some atoms, in their order.
    std::vector<Double3> localForcesOn(std::span<const int> atoms, std::span<const Double3> x, const Tensor& box) const;

    /// For each atom, the sum of the lengths of its short-range LJ and Coulomb pair forces: what the rounding error
    /// of a float kernel scales with.
    std::vector<double> pairForceMagnitudes(std::span<const Double3> x, const Tensor& box) const;

private:
    struct Perturbation;
    const System& plainPart() const;

    const System* system_;
    std::shared_ptr<const Perturbation> perturbation_;  // null without free energy
};

std::vector<Double3> inDouble(std::span<const Float3> vectors);

}  // namespace wavemd::md
