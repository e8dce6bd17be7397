#pragma once

#include <array>
#include <vector>

#include "md/model/energy_terms.hpp"
#include "md/model/pair_formulas.hpp"

// A strand is up to four atoms in a row with the interactions that they share: every dihedral of one kind on all four,
// an angle on the first three, a bond on the middle two, and a 1-4 pair on the ends. One thread then loads four
// positions and adds four forces for what would be four or more items. A shorter strand repeats its end atoms.
namespace wavemd::md {

inline constexpr int highestStrandMultiplicity = 6;

/// V = constant + sum over n = 1..order of waves[n - 1].x cos(n phi) + waves[n - 1].y sin(n phi).
/// A harmonic improper has its angle and force constant in waves[0] instead.
struct alignas(16) TorsionSeries {
    struct alignas(8) Head {
        float constant;
        std::uint8_t order;
        EnergyTerm term;
    } head;
    std::array<Float2, highestStrandMultiplicity> waves;
};

/// Indices into the tables of Strands, or -1.
struct alignas(16) StrandParts {
    int torsion = -1, angle = -1, bond = -1, pair = -1;
};

/// One interaction that no strand holds, with its formulaParameters().
struct LoneTerm {
    std::array<int, 4> atoms;
    std::array<float, 6> parameters;
    InteractionKind kind;
    EnergyTerm term;
    bool isLooseExclusion;  // then it has no kind, and its parameter is the c6 of the mesh
};

struct Strands {
    std::vector<Int4> atoms;
    std::vector<StrandParts> parts;

    std::vector<TorsionSeries> torsions;
    std::vector<Float4> angles;  // theta0, k, r13, k13
    int firstUreyBradley = 0;    // among the angles
    std::vector<Float2> bonds;   // b0, k
    std::vector<Float2> pairs;   // 6 c6, 12 c12

    std::vector<LoneTerm> others;  // by kind
};

/// Covers each of `plainKinds` and both kinds of 1-4 pair.
Strands makeStrands(const Topology& topology);

}  // namespace wavemd::md
