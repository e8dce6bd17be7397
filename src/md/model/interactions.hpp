#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "md/model/lambdas.hpp"

namespace wavemd::md {

/// The interactions that are listed atom by atom. Each comment gives the parameters in order, as a .tpr stores
/// them. Angles are in degrees unless the comment says otherwise. A virtual site is the first of its atoms.
/// Each kind has a row in interaction_table.hpp.
enum class InteractionKind {
    // Two atoms
    bond,               // b0, k:        V = k (r - b0)^2 / 2
    gromosBond,         // b0^2, k:      V = k (r^2 - b0^2)^2 / 4
    morseBond,          // b0, D, beta:  V = D (1 - exp(-beta (r - b0)))^2
    cubicBond,          // b0, k, c:     V = k (r - b0)^2 (1 + c (r - b0))
    connection,         // none: it has no energy, and only holds a molecule together
    harmonicPotential,  // as `bond`, with an energy term of its own ("Harmonic Pot.")
    feneBond,           // b, k:         V = -k b^2 ln(1 - r^2 / b^2) / 2
    tabulatedBond,      // k, table:     V = k table(r)
    tabulatedSpring,    // the same, and makes no exclusions ("Tab. Bonds NC")
    restraintBond,      // low, up1, up2, k ("Restraint Pot.")
    pair,               // c6, c12; the charges are the atoms', times Topology::pairChargeScale
    pairWithCharges,    // scale, qi, qj, c6, c12 ("LJC-14 q"; it adds to LJ-14 and Coulomb-14)
    nonbondedPair,      // the same ("LJC Pairs NB"; it adds to the short-range terms)
    // Three atoms
    angle,            // theta0, k:           V = k (theta - theta0)^2 / 2
    gromosAngle,      // cos(theta0), k:      V = k (cos(theta) - cos(theta0))^2 / 2
    restrictedAngle,  // theta0, k:           V = k (cos(theta) - cos(theta0))^2 / (2 sin(theta)^2)
    linearAngle,      // k, a:                V = k |x2 - a x1 - (1 - a) x3|^2 / 2
    bondBond,         // r1, r2, k:           V = k (r12 - r1) (r23 - r2)
    bondAngle,        // r1, r2, r3, k:       V = k (r13 - r3) (r12 - r1 + r23 - r2)
    ureyBradley,      // theta0, k, r13, k13
    quarticAngle,     // theta0, C0 to C4:    V = sum of Cn (theta - theta0)^n
    tabulatedAngle,   // k, table
    // Four atoms
    properDihedral,     // phi0, k, n:  V = k (1 + cos(n phi - phi0))
    ryckaertBellemans,  // C0 to C5
    restrictedTorsion,  // phi0, k:     V = k (cos(phi) - cos(phi0))^2 / (2 sin(phi)^2)
    bendingTorsion,     // k, a0 to a4
    fourierDihedral,    // C0 to C5: grompp has converted it to the Ryckaert-Bellemans form
    improperDihedral,   // xi0, k:      V = k (xi - xi0)^2 / 2
    periodicImproper,   // as `properDihedral`
    tabulatedDihedral,  // k, table
    // Five atoms
    cmap,  // the index into Topology::cmaps
    // Restraints. Each restrained atom has parameters of its own. Its reference is in nm with no reference scaling, in
    // fractions of the box vectors with `all`, and in nm from its restraint centre with `centreOfMass`.
    positionRestraint,     // one atom: x0, y0, z0, kx, ky, kz
    flatBottomRestraint,   // one atom: x0, y0, z0, r, k, FlatBottomShape
    distanceRestraint,     // two atoms: label, type, low, up1, up2, weight. Pairs with one set form one restraint.
    orientationRestraint,  // two atoms: experiment, label, power, c, observed value, weight
    angleRestraint,        // four atoms: theta0, k, n:  V = k (1 - cos(n (theta - theta0)))
    angleRestraintZ,       // two atoms: the same, against the z axis
    dihedralRestraint,     // four atoms: phi0, dphi, k
    // Constraints
    constraint,  // two atoms: length, and 1 for GROMACS's second type, which makes no exclusions
    settle,      // O, H, H: the O-H and H-H distances
    // Virtual sites
    site1,     // none
    site2,     // a
    site2Fd,   // a
    site3,     // a, b
    site3Fd,   // a, b
    site3Fad,  // d cos(theta), d sin(theta)
    site3Out,  // a, b, c
    site4Fd,   // a, b, c
    site4Fdn,  // a, b, c
    siteN,     // n, weight. A site has n entries in a row, each the site and one constructing atom.
};

inline constexpr int interactionKindCount = static_cast<int>(InteractionKind::siteN) + 1;

enum class FlatBottomShape { sphere = 1, cylinder, layerX, layerY, layerZ, cylinderX, cylinderY, cylinderZ };

using InteractionParameters = std::array<double, 6>;

/// All interactions of one kind.
struct InteractionList {
    int atomsPerEntry = 0;
    std::vector<int> entries;  // for each interaction, the index into `parameters` and then its atoms
    std::vector<InteractionParameters> parameters;
    std::vector<Ends<InteractionParameters>> ends;  // of each of `parameters`; empty without free energy

    bool empty() const { return entries.empty(); }
    std::size_t stride() const { return static_cast<std::size_t>(atomsPerEntry) + 1; }
    std::size_t size() const { return entries.size() / stride(); }
    int parameterIndex(std::size_t i) const { return entries[i * stride()]; }
    const InteractionParameters& parametersOf(std::size_t i) const { return parameters[parameterIndex(i)]; }
    std::span<const int> atoms(std::size_t i) const { return {&entries[i * stride() + 1], stride() - 1}; }

    Ends<InteractionParameters> endsOf(std::size_t i) const {
        return ends.empty() ? Ends<InteractionParameters>{parametersOf(i), parametersOf(i)} : ends[parameterIndex(i)];
    }
    bool isPerturbed(std::size_t i) const { return endsOf(i)[0] != endsOf(i)[1]; }

    /// Appends one interaction with parameters of its own.
    void add(const std::vector<int>& atoms, const InteractionParameters& values) {
        entries.push_back(static_cast<int>(parameters.size()));
        entries.insert(entries.end(), atoms.begin(), atoms.end());
        parameters.push_back(values);
        if (!ends.empty()) ends.push_back({values, values});
    }
};

/// One list for each kind.
class InteractionLists {
public:
    InteractionLists();

    InteractionList& operator[](InteractionKind kind) { return lists_[static_cast<std::size_t>(kind)]; }
    const InteractionList& operator[](InteractionKind kind) const { return lists_[static_cast<std::size_t>(kind)]; }

    template <class Archive>
    void serialize(Archive& archive) {
        archive(lists_);
    }

private:
    std::array<InteractionList, interactionKindCount> lists_;
};

}  // namespace wavemd::md
