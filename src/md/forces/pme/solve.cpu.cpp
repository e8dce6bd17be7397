// The cpu device's solve, a SIMD register of kz at a time.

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

/// dispersionInfluence() by linear interpolation, to 3e-7 of its largest value: there is no erfc() for SIMD registers.
class DispersionTable {
public:
    DispersionTable() {
        Influence<double> here = dispersionInfluence(0., 1.);
        for (int k = 1; k <= points; ++k) {
            const Influence<double> next = dispersionInfluence(std::pow(k / perFrequency, 2), 1.);
            rows_.push_back(withW(Double3{here.value, next.value - here.value, here.slope}.as<float>(),
                                  static_cast<float>(next.slope - here.slope)));
            here = next;
        }
        rows_.push_back({});
    }

    /// The value scales with beta^3 and the slope with beta, at equal m / beta.
    Influence<Lanes> at(const Lanes& m2, float beta) const {
        const Lanes place = fmin(Lanes(hn::Sqrt(m2.v)) * static_cast<float>(perFrequency / beta), points);
        const auto row = hn::ConvertTo(IntTag(), place.v);
        const Lanes share = place - Lanes(hn::ConvertTo(FloatTag(), row));
        std::array<Place, laneCount> places{};
        std::array<Lanes, 4> parts = gatherComponents(rows_.data(), storePlaces(row, places.data()));
        return {(parts[0] + parts[1] * share) * (beta * beta * beta), (parts[2] + parts[3] * share) * beta};
    }

private:
    static constexpr int points = 8192;
    static constexpr double perFrequency = points / 1.9;  // at m = 1.9 beta, the influence has fallen to 1e-17
    std::vector<Float4> rows_;
};

template <bool withTotals>
HWY_NOINLINE HWY_FLATTEN void solveRows(const SolveParameters& p, const gpu::fft::Slab& slab,
                                        const DispersionTable* dispersion) {
    const WaveVectors waves(p);
    const int depth = p.size.z / 2 + 1;
    std::vector<float> alongZ(depth + laneCount);
    std::vector<float> factors(depth + laneCount);
    std::vector<float> powers(withTotals ? depth + laneCount : 0);
    for (int kz = 0; kz < depth; ++kz) alongZ[kz] = waves.weightAlongZ(kz);
    Lanes energy;
    Vec3<Lanes> diagonal;
    Vec3<Lanes> beside;  // yz, zx, xy
    for (int kx = 0; kx < p.size.x; ++kx) {
        Float2* row = slab.row(kx);
        if constexpr (withTotals) {
            for (int kz = 0; kz < depth; ++kz) powers[kz] = row[kz].x * row[kz].x + row[kz].y * row[kz].y;
            powers[0] /= 2;  // the others stand for -m too
            if (p.size.z % 2 == 0) powers[depth - 1] /= 2;
        }
        const float rowWeight = waves.rowWeight(kx, slab.ky);
        for (int kz = 0; kz < depth; kz += laneCount) {
            Vec3<Lanes> m = waves.at(kx, slab.ky, Lanes(hn::Iota(FloatTag(), static_cast<float>(kz))));
            Lanes m2 = norm2(m);
            Influence<Lanes> influence =
                dispersion != nullptr ? dispersion->at(m2, p.beta) : coulombInfluenceBeyondZero(m2, p.beta);
            if (dispersion == nullptr) influence = {influence.value.where(0.F < m2), influence.slope.where(0.F < m2)};
            Lanes weight = Lanes::at(&alongZ[kz]) * rowWeight;
            (influence.value * weight).storeAt(&factors[kz]);
            if constexpr (withTotals) {
                Lanes power = Lanes::at(&powers[kz]) * weight;
                Vec3<Lanes> arm = m * (power * influence.slope);
                energy = energy + power * influence.value;
                diagonal -= scaled(m, arm);
                beside -= Vec3<Lanes>{m.y * arm.z, m.z * arm.x, m.x * arm.y};
            }
        }
        for (int kz = 0; kz < depth; ++kz) row[kz] = {row[kz].x * factors[kz], row[kz].y * factors[kz]};
    }
    if constexpr (!withTotals) return;
    const Float3 on = sumOf(diagonal) - Float3{1, 1, 1} * (energy.sum() / 2);
    const Float3 off = sumOf(beside);
    const std::array sums{on.x, off.z, off.y, off.z, on.y, off.x, off.y, off.x, on.z, energy.sum()};
    for (int k = 0; k < std::ssize(sums); ++k) gpu::addTo(meshTotal(p, k), sums[k]);
}

void solveSlab(const SolveGeneral& p, const gpu::fft::Slab& slab) {
    const DispersionTable* dispersion = nullptr;
    if (p.dispersion) {
        static const DispersionTable table;
        dispersion = &table;
    }
    p.withTotals ? solveRows<true>(p, slab, dispersion) : solveRows<false>(p, slab, dispersion);
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemd::md {
namespace {

HWY_EXPORT(solveSlab);

void solveOnCpu(const auto& pass, const SolveGeneral& parameters) {
    pass.cpu->convolveSlabs(gpu::rawPointer(pass.work),
                            [&](const gpu::fft::Slab& slab) { HWY_DYNAMIC_DISPATCH(solveSlab)(parameters, slab); });
}

using Plain = gpu::fft::Convolve<SolvePlain>;
using General = gpu::fft::Convolve<SolveGeneral>;
const gpu::CpuTwin<Plain> plainTwin([](const Plain& a) { solveOnCpu(a.pass, {a.parameters, false}); });
const gpu::CpuTwin<General> generalTwin([](const General& a) { solveOnCpu(a.pass, a.parameters); });

}  // namespace
}  // namespace wavemd::md
#endif
