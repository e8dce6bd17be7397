#pragma once

#include <set>
#include <span>
#include <string>

#include "md/forces/force_field.hpp"

namespace wavemd::verify {

struct GuardOptions {
    md::Summation summation = md::Summation::floatAtomics;
    /// Of atoms times the cube of the cut-off in nm. A larger system takes the CPU over a second, so only a sample of
    /// its short-range and bonded forces is compared, and the mesh is checked on a built-in system.
    double mostWork = 30000;
    /// A larger system is not put on the device. A built-in one with its mesh stands in.
    std::size_t mostAtoms = SIZE_MAX;
};

/// Compares a device's forces and energies at `x` with the CPU's, using buffers of its own for the time of the call.
/// Returns a line for the log, and throws an Error if they differ. A configuration that the CPU cannot compute either
/// passes unchecked, so that the run can name what is wrong with it.
std::string guardForces(gpu::Device& device, const md::System& system, std::span<const Float3> x, const Tensor& box,
                        const GuardOptions& options = {});

/// The kernels that the device launches for the forces at `x`, each with the shared memory that it asks for.
std::set<std::string> forceKernels(gpu::Device& device, const md::System& system, std::span<const Float3> x,
                                   const Tensor& box, md::Summation summation);

}  // namespace wavemd::verify
