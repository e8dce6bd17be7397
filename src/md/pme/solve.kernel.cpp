#include "md/pme/solve.hpp"

#include "gpu/fft/convolve_device.hpp"
#include "md/pme/influence.hpp"
#include "md/pme/mesh_device.hpp"

namespace wavemd::md {
namespace {

class WaveVectors {
public:
    WAVEMD_DEVICE explicit WaveVectors(const SolveParameters& p)
        : p_(p),
          reciprocal_(meshReciprocal(p.cell[0], p.inverseHeightFactor)),
          scale_(p.scale * reciprocal_.x.x * reciprocal_.y.y * reciprocal_.z.z) {}

    /// The reciprocal box is lower triangular.
    WAVEMD_DEVICE Float3 at(int kx, int ky, int kz) const {
        const Float3 k = Int3{frequencyOf(kx, p_.size.x), frequencyOf(ky, p_.size.y), kz}.as<float>();
        return {reciprocal_.x.x * k.x, reciprocal_.y.x * k.x + reciprocal_.y.y * k.y, dot(reciprocal_.z, k)};
    }

    /// What multiplies the influence: scale / (V moduli).
    WAVEMD_DEVICE float weight(int kx, int ky, int kz) const {
        return scale_ * p_.inverseModuli[kx] * p_.inverseModuli[p_.size.x + ky] *
               p_.inverseModuli[p_.size.x + p_.size.y + kz];
    }

private:
    const SolveParameters& p_;
    Mat3<float> reciprocal_;
    float scale_;
};

struct PlainSolver {
    using Parameters = SolvePlain;
    static constexpr int sumCount = 0;

    WAVEMD_DEVICE explicit PlainSolver(const Parameters& p) : waves(p), beta(p.beta) {}

    WAVEMD_DEVICE float factor(int kx, int ky, int kz, float /*squaredMagnitude*/,
                               std::array<float, 0>& /*sums*/) const {
        return waves.weight(kx, ky, kz) * coulombInfluence(norm2(waves.at(kx, ky, kz)), beta).value;
    }

    WaveVectors waves;
    float beta;
};

struct GeneralSolver {
    using Parameters = SolveGeneral;
    static constexpr int sumCount = 10;  // the virial, then the energy

    WAVEMD_DEVICE explicit GeneralSolver(const Parameters& parameters) : waves(parameters), p(parameters) {}

    WAVEMD_DEVICE float factor(int kx, int ky, int kz, float squaredMagnitude,
                               std::array<float, sumCount>& sums) const {
        const Float3 m = waves.at(kx, ky, kz);
        const float weight = waves.weight(kx, ky, kz);
        const Influence<float> influence =
            p.dispersion ? dispersionInfluence(norm2(m), p.beta) : coulombInfluence(norm2(m), p.beta);
        if (p.withTotals) {
            const bool standsAlone = kz == 0 || 2 * kz == p.size.z;  // the others stand for -m too
            const float power = squaredMagnitude * weight * (standsAlone ? 0.5F : 1);
            const float energy = power * influence.value;
            const Mat3<float> virial =
                outer(m, m * (-power * influence.slope)) - diagonalMatrix(Float3{1, 1, 1} * (energy / 2));
            WAVEMD_UNROLL
            for (int k = 0; k < 9; ++k) sums[k] += virial[k / 3][k % 3];
            sums[9] += energy;
        }
        return weight * influence.value;
    }

    static WAVEMD_DEVICE gpu::Sum& sumAt(const Parameters& p, int k) {
        const EnergyTerm term = p.dispersion ? EnergyTerm::ljReciprocal : EnergyTerm::coulombReciprocal;
        return p.totals[k < 9 ? TotalIndex::virial(0, k) : TotalIndex::energy(term)];
    }

    WaveVectors waves;
    const Parameters& p;
};

const gpu::fft::ConvolveRegistration<PlainSolver> plainSolve("pme.solve");
const gpu::fft::ConvolveRegistration<GeneralSolver> generalSolve("pme.solve.general");

}  // namespace
}  // namespace wavemd::md
