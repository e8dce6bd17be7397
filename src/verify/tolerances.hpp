#pragma once

#include <span>

#include "md/model/system.hpp"

// How far the float results of a right device may lie from the double-precision reference.
namespace wavemd::verify {

/// In nm, for positions that have been through `steps` updates.
double positionTolerance(const md::System& system, int steps);

/// In kJ/mol/nm, for each component. `forces` are the reference's.
double forceTolerance(const md::System& system, std::span<const double> forces, int steps);

/// In nm/ps, for a system without constraints. `ofForce` is its forceTolerance().
double freeVelocityTolerance(const md::System& system, double ofForce, std::span<const double> velocities, int steps);

/// In kJ/mol, for each energy term. `terms` are the reference's.
double energyTolerance(const md::System& system, std::span<const double> terms);

/// In kJ/mol, for each component.
double virialTolerance(const md::System& system, std::span<const double> terms);

}  // namespace wavemd::verify
