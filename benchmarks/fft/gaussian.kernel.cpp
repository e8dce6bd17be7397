#include "fft/gaussian.hpp"

#include "gpu/fft/convolve_device.hpp"

namespace wavemd::benchmarks {
namespace {

struct GaussianSolver {
    using Parameters = Gaussian;
    static constexpr int sumCount = 0;

    WAVEMD_DEVICE explicit GaussianSolver(const Gaussian& parameters) : gaussian(parameters) {}
    WAVEMD_DEVICE float factor(int kx, int ky, int kz, float /*squaredMagnitude*/,
                               std::array<float, 0>& /*sums*/) const {
        const Int3 k{std::min(kx, gaussian.size.x - kx), std::min(ky, gaussian.size.y - ky), kz};
        const float k2 = norm2(k.as<float>());
        return k2 > 0 ? gpu::fastDivide(std::exp(-gaussian.width * k2), k2) : 0;
    }

    Gaussian gaussian;
};

const gpu::fft::ConvolveRegistration<GaussianSolver> registration("benchmark.gaussian");

}  // namespace
}  // namespace wavemd::benchmarks
