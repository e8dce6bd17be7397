#pragma once

#include "md/atoms/atoms.hpp"
#include "md/reference/forces/reference_forces.hpp"

namespace wavemd::verify {

/// The forces and totals that the atoms hold.
md::ForceResult readForces(gpu::Stream& stream, const md::Atoms& atoms);

}  // namespace wavemd::verify
