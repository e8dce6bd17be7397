#pragma once

#include <numbers>

// CODATA 2018, in GROMACS's units: nm, ps, u, e, K, kJ/mol and bar.
namespace wavemd::md {

inline constexpr double avogadro = 6.02214076e23;                   // 1/mol
inline constexpr double boltzmann = 1.380649e-23 * avogadro / 1e3;  // kJ/mol/K
inline constexpr double elementaryCharge = 1.602176634e-19;         // C
inline constexpr double coulombConstant =                           // 1 / (4 pi eps0), kJ nm/mol/e^2
    elementaryCharge * elementaryCharge * avogadro * 1e6 / (4 * std::numbers::pi * 8.8541878128e-12);
inline constexpr double barPerEnergyDensity = 1e25 / avogadro;  // bar in one kJ/mol/nm^3
inline constexpr double radiansPerDegree = std::numbers::pi / 180;

}  // namespace wavemd::md
