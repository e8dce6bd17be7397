#include "gpu/fft/convolve_device.hpp"
#include "md/forces/pme/solve_device.hpp"

namespace wavemd::md {
namespace {

struct PlainSolver {
    using Parameters = SolvePlain;
    static constexpr int sumCount = 0;

    WAVEMD_DEVICE explicit PlainSolver(const Parameters& p) : waves(p), beta(p.beta) {}

    WAVEMD_DEVICE float factor(int kx, int ky, int kz, float /*squaredMagnitude*/,
                               std::array<float, 0>& /*sums*/) const {
        return waves.weight(kx, ky, kz) * coulombInfluence(norm2(waves.at(kx, ky, static_cast<float>(kz))), beta).value;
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
        const Float3 m = waves.at(kx, ky, static_cast<float>(kz));
        const float weight = waves.weight(kx, ky, kz);
        const Influence<float> influence =
            p.dispersion ? dispersionInfluence(norm2(m), p.beta) : coulombInfluence(norm2(m), p.beta);
        if (p.withTotals) {
            const bool standsAlone = kz == 0 || 2 * kz == p.size.z;  // the others stand for -m too
            const float power = squaredMagnitude * weight * (standsAlone ? 0.5F : 1);
            const float energy = power * influence.value;
            const Mat3<float> virial =
                outer(m, m * (-power * influence.slope)) - diagonalMatrix(Float3{1, 1, 1} * (energy / 2));
            gpu::addElements(sums, virial);
            sums[9] += energy;
        }
        return weight * influence.value;
    }

    static WAVEMD_DEVICE gpu::Sum& sumAt(const Parameters& p, int k) { return meshTotal(p, k); }

    WaveVectors waves;
    const Parameters& p;
};

// Their twins are in SIMD.
const gpu::Registration<gpu::fft::ConvolveBody<PlainSolver>> plainSolve("pme.solve");
const gpu::Registration<gpu::fft::ConvolveBody<GeneralSolver>> generalSolve("pme.solve.general");

}  // namespace
}  // namespace wavemd::md
