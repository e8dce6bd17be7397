#pragma once

#include "md/forces/pme/influence.hpp"
#include "md/forces/pme/mesh_device.hpp"
#include "md/forces/pme/solve.hpp"

namespace wavemd::md {

/// The nine elements of the virial, then the energy.
WAVEMD_DEVICE gpu::Sum& meshTotal(const SolveParameters& p, int k) {
    const EnergyTerm term = p.dispersion ? EnergyTerm::ljReciprocal : EnergyTerm::coulombReciprocal;
    return p.totals[k < 9 ? TotalIndex::virial(0, k) : TotalIndex::energy(term)];
}

class WaveVectors {
public:
    WAVEMD_DEVICE explicit WaveVectors(const SolveParameters& p)
        : p_(p),
          reciprocal_(meshReciprocal(p.cell[0], p.inverseHeightFactor)),
          scale_(p.scale * reciprocal_.x.x * reciprocal_.y.y * reciprocal_.z.z) {}

    /// The reciprocal box is lower triangular.
    template <class Real>
    WAVEMD_DEVICE Vec3<Real> at(int kx, int ky, Real kz) const {
        const auto x = static_cast<float>(frequencyOf(kx, p_.size.x));
        const auto y = static_cast<float>(frequencyOf(ky, p_.size.y));
        const Mat3<float>& r = reciprocal_;
        return {r.x.x * x, r.y.x * x + r.y.y * y, r.z.x * x + r.z.y * y + r.z.z * kz};
    }

    /// What multiplies the influence, scale / (V moduli), is the product of these two.
    WAVEMD_DEVICE float rowWeight(int kx, int ky) const {
        return scale_ * p_.inverseModuli[kx] * p_.inverseModuli[p_.size.x + ky];
    }
    WAVEMD_DEVICE float weightAlongZ(int kz) const { return p_.inverseModuli[p_.size.x + p_.size.y + kz]; }
    WAVEMD_DEVICE float weight(int kx, int ky, int kz) const { return rowWeight(kx, ky) * weightAlongZ(kz); }

private:
    const SolveParameters& p_;
    Mat3<float> reciprocal_;
    float scale_;
};

}  // namespace wavemd::md
