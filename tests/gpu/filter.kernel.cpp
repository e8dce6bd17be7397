#include "gpu/filter.hpp"

#include "gpu/fft/convolve_device.hpp"

namespace wavemd::gpu::probes {
namespace {

struct FilterSolver {
    using Parameters = Filter;
    static constexpr int sumCount = 2;

    WAVEMD_DEVICE explicit FilterSolver(const Filter& /*filter*/) {}
    static WAVEMD_DEVICE float factor(int kx, int ky, int kz, float squaredMagnitude, std::array<float, 2>& sums) {
        sums[0] += 1;
        sums[1] += filterFactor(kx, ky, kz) * squaredMagnitude;
        return filterFactor(kx, ky, kz);
    }
    static WAVEMD_DEVICE Sum& sumAt(const Filter& filter, int k) { return filter.totals[k]; }
};

const fft::ConvolveRegistration<FilterSolver> filter("probe.filter");

}  // namespace
}  // namespace wavemd::gpu::probes
