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
};

/// One for the charges under PME. LJ-PME takes one with the geometric rule, and seven with that of Lorentz and
/// Berthelot.
std::vector<MeshSource> meshSources(const System& system);

}  // namespace wavemd::md
