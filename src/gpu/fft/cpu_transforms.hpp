#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/vector.hpp"

struct fftwf_plan_s;

namespace wavemd::gpu::fft {

/// The values [kx][kz] of one ky. Rows end in zeros.
struct Slab {
    int ky;
    Float2* values;
    int rowLength;

    Float2* row(int kx) const { return values + static_cast<std::ptrdiff_t>(kx) * rowLength; }
};

/// The three passes on the cpu device, by FFTW. The spectrum is [x][y][0..nz/2], with padded rows.
class CpuTransforms {
public:
    explicit CpuTransforms(const Int3& size);

    std::size_t spectrumSize() const { return size_.x * plane_; }

    void forwardPlanes(int* input, float scale, Float2* spectrum) const;
    void convolveSlabs(Float2* spectrum, const std::function<void(const Slab&)>& multiply) const;
    void backwardPlanes(Float2* spectrum, float* output) const;

private:
    using Plan = std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan_s*)>;
    Plan planRows(int sign) const;
    Plan planColumns(int length, int fromStride, int toStride, int sign) const;

    Int3 size_;
    int rowLength_;
    std::size_t realPlane_, plane_;
    Plan zForward_, zBackward_, yForward_, yBackward_, xForward_, xBackward_;
};

}  // namespace wavemd::gpu::fft
