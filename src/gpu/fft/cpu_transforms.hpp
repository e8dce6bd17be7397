#pragma once

#include <cstddef>
#include <memory>

#include "gpu/vector.hpp"

struct fftwf_plan_s;

namespace wavemd::gpu::fft {

/// The three passes on the cpu device, by FFTW. The spectrum is [x][y][0..nz/2], with padded planes.
class CpuTransforms {
public:
    explicit CpuTransforms(const Int3& size);

    std::size_t spectrumSize() const { return size_.x * planeStride_; }

    void forwardPlanes(int* input, float scale, Float2* spectrum) const;
    /// `multiply` gets the values [kx][kz] of one ky.
    void convolveSlabs(Float2* spectrum, void (*multiply)(const void* context, int ky, Float2* slab),
                       const void* context) const;
    void backwardPlanes(Float2* spectrum, float* output) const;

private:
    using Plan = std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan_s*)>;
    Plan planSlab(int sign) const;
    Plan planPlane(int sign) const;

    Int3 size_;
    std::size_t depth_, realPlane_, planeStride_;
    Plan planeForward_, planeBackward_, slabForward_, slabBackward_;
};

}  // namespace wavemd::gpu::fft
