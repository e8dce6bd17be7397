#pragma once

#include <cstdint>
#include <vector>

namespace wavemd::md {

struct System;

enum class MeshKind : std::uint8_t { coulomb, dispersion };

/// What one mesh spreads. It gives the atoms i and j the coefficient coupling weights[i] weights[j].
struct MeshSource {
    MeshKind kind;
    double coupling;
    std::vector<float> weights;
    float largestExtra = 0;  // of the weights that others spread on its grid
};

/// One for the charges under PME. LJ-PME takes one with the geometric rule, and seven with that of Lorentz and
/// Berthelot.
std::vector<MeshSource> meshSources(const System& system);

}  // namespace wavemd::md
