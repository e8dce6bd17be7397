#pragma once

#include "gpu/fft/cpu_transforms.hpp"
#include "gpu/kernel.hpp"

namespace wavemd::gpu::fft {

template <class Solver>
void multiplySlab(const Convolve<typename Solver::Parameters>& a, const Slab& slab) {
    const Solver solver(a.parameters);
    std::array<double, Solver::sumCount> totals{};
    for (int kx = 0; kx < a.pass.size.x; ++kx) {
        std::array<float, Solver::sumCount> sums{};
        for (int kz = 0; kz <= a.pass.size.z / 2; ++kz) {
            Float2& value = slab.row(kx)[kz];
            const float factor = solver.factor(kx, slab.ky, kz, value.x * value.x + value.y * value.y, sums);
            value = {value.x * factor, value.y * factor};
        }
        for (int k = 0; k < Solver::sumCount; ++k) totals[k] += sums[k];
    }
    if constexpr (Solver::sumCount > 0) {
        for (int k = 0; k < Solver::sumCount; ++k) {
            if (totals[k] != 0) addTo(Solver::sumAt(a.parameters, k), totals[k]);
        }
    }
}

template <class Solver>
void convolveOnCpu(const Convolve<typename Solver::Parameters>& a) {
    a.pass.cpu->convolveSlabs(rawPointer(a.pass.work), [&](const Slab& slab) { multiplySlab<Solver>(a, slab); });
}

}  // namespace wavemd::gpu::fft
