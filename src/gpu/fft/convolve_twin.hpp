#pragma once

#include "gpu/fft/cpu_transforms.hpp"
#include "gpu/kernel.hpp"

namespace wavemd::gpu::fft {

template <class Solver>
void multiplySlab(const void* arguments, int ky, Float2* slab) {
    const auto& a = *static_cast<const Convolve<typename Solver::Parameters>*>(arguments);
    const Solver solver(a.parameters);
    std::array<double, Solver::sumCount> totals{};
    for (int kx = 0; kx < a.pass.size.x; ++kx) {
        std::array<float, Solver::sumCount> sums{};
        for (int kz = 0; kz <= a.pass.size.z / 2; ++kz, ++slab) {
            const float factor = solver.factor(kx, ky, kz, slab->x * slab->x + slab->y * slab->y, sums);
            *slab = {slab->x * factor, slab->y * factor};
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
    a.pass.cpu->convolveSlabs(rawPointer(a.pass.work), &multiplySlab<Solver>, &a);
}

}  // namespace wavemd::gpu::fft
