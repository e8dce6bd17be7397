// The cpu device's solve for Coulomb forces alone, a SIMD register of kz at a time.

#include "gpu/host/simd_targets.hpp"
// The order matters.
#include <vector>

#include "gpu/fft/cpu_transforms.hpp"
#include "gpu/fft/passes.hpp"
#include "md/forces/pme/solve_device.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/forces/pme/solve.cpu.cpp"
#include <hwy/foreach_target.h>

#include "gpu/host/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

using namespace gpu::HWY_NAMESPACE;

HWY_FLATTEN void solveSlab(const SolveParameters& p, const gpu::fft::Slab& slab) {
    const WaveVectors waves(p);
    const int depth = p.size.z / 2 + 1;
    std::vector<float> alongZ(depth + laneCount);
    std::vector<float> factors(depth + laneCount);
    for (int kz = 0; kz < depth; ++kz) alongZ[kz] = waves.weightAlongZ(kz);
    for (int kx = 0; kx < p.size.x; ++kx) {
        const float weight = waves.rowWeight(kx, slab.ky);
        for (int kz = 0; kz < depth; kz += laneCount) {
            const Lanes m2 = norm2(waves.at(kx, slab.ky, Lanes(hn::Iota(FloatTag(), static_cast<float>(kz)))));
            const Lanes influence = coulombInfluenceBeyondZero(m2, p.beta).value.where(0.F < m2);
            (influence * weight * Lanes::at(&alongZ[kz])).storeAt(&factors[kz]);
        }
        Float2* row = slab.row(kx);
        for (int kz = 0; kz < depth; ++kz) row[kz] = {row[kz].x * factors[kz], row[kz].y * factors[kz]};
    }
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemd::md {
namespace {

HWY_EXPORT(solveSlab);

void solveOnCpu(const gpu::fft::Convolve<SolvePlain>& a) {
    a.pass.cpu->convolveSlabs(gpu::rawPointer(a.pass.work),
                              [&](const gpu::fft::Slab& slab) { HWY_DYNAMIC_DISPATCH(solveSlab)(a.parameters, slab); });
}

const gpu::CpuTwin<gpu::fft::Convolve<SolvePlain>> solveTwin(&solveOnCpu);

}  // namespace
}  // namespace wavemd::md
#endif
