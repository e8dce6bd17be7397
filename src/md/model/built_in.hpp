#pragma once

#include <cstdint>

#include "md/model/system.hpp"

// Small systems made in memory from a seed. Molecules are whole and sit on a jittered lattice, so they do not clash
// but are not in equilibrium. Velocities are thermal, with no drift, and take no notice of constraints. The settings
// give NVE leap-frog, with one temperature group that has its degrees of freedom and its temperature.
namespace wavemd::md {

struct BuiltInOptions {
    int molecules = 216;
    std::uint64_t seed = 1;
    /// Lower triangular. It is scaled as a whole to the liquid's density, unless `keepBoxSize` is set.
    Tensor box{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    bool keepBoxSize = false;
    double cutOff = 0.8;  // shortened to 0.42 of the box's least width, if that is less
    double temperature = 300;
};

inline constexpr Tensor dodecahedronShape{{1, 0, 0}, {0, 1, 0}, {0.5, 0.5, 0.7071067811865476}};
inline constexpr Tensor octahedronShape{
    {1, 0, 0}, {1. / 3, 0.9428090415820634, 0}, {-1. / 3, 0.4714045207910317, 0.816496580927726}};
/// A random triclinic shape within GROMACS's limits on skew.
Tensor randomBoxShape(std::uint64_t seed);

/// Uncharged LJ atoms with a plain cut-off.
System makeArgon(const BuiltInOptions& options = {});

enum class WaterModel : std::uint8_t {
    rigid,     // TIP3P with SETTLE
    flexible,  // TIP3P with bonds and an angle, at 0.5 fs
    fourSite,  // TIP4P: SETTLE and a virtual site
};

/// Water with PME.
System makeWater(const BuiltInOptions& options = {}, WaterModel model = WaterModel::rigid);

inline constexpr int atomsPerChain = 8;

/// Charged chains of three LJ types with PME, at 0.5 fs. Each has every listed interaction that has an energy: all
/// bonds, angles and dihedrals, CMAP, both kinds of 1-4 pair, and all restraints.
System makeChains(const BuiltInOptions& options = {.molecules = 27});

/// Sets both cut-offs, rlist, and a PME grid of the settings' spacing for the start box.
void setCutOff(System& system, double cutOff);

}  // namespace wavemd::md
