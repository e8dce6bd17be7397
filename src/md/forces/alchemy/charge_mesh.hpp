#pragma once

#include "md/forces/alchemy/charge_kernels.hpp"
#include "md/forces/pme/mesh.hpp"

namespace wavemd::md {

/// Coulomb's mesh with perturbed atoms. Its energy E is quadratic in the charges, so with dq = qB - qA
///
///     (1 - lambda) E(qA) + lambda E(qB) = E(qA + lambda dq) + lambda (1 - lambda) E(dq).
///
/// The plain kernels take all other atoms, once, and the grid of dq sees only the perturbed ones.
class ChargeMesh {
public:
    ChargeMesh(gpu::Stream& stream, const System& system, const Atoms& atoms);

    /// Must follow each search.
    void onNewSlots(gpu::Stream& stream);
    void spread(gpu::Stream& stream, bool totals);
    void convolveAndGather(gpu::Stream& stream, bool totals);

private:
    PerturbedCharges chargesFor(const gpu::Device& device, bool totals) const;
    gpu::Stream& besides(gpu::Stream& stream) { return isShared_ ? stream : side_; }

    bool isShared_;  // the grids then take turns with the same buffers for messages
    bool changesPush_;
    gpu::Stream side_;
    gpu::DeviceBuffer<ChangingCharge> charges_;
    gpu::DeviceBuffer<gpu::Sum> totalsOfChanges_;
    std::optional<Mesh> present_, changes_;
};

}  // namespace wavemd::md
