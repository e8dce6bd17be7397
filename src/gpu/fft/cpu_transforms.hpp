#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "gpu/fft/passes.hpp"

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
    /// For this many planes of x, and these rows of ky. convolveSlabs() takes a spectrum that has only those rows.
    CpuTransforms(const Int3& size, int planes, int firstRow, int rows);

    std::size_t spectrumSize() const { return planes_ * plane_; }
    int rowLength() const { return rowLength_; }

    void forwardPlanes(const RoutedTilePass& pass) const;
    void convolveSlabs(Float2* spectrum, const std::function<void(const Slab&)>& multiply) const;
    void backwardPlanes(const RoutedTilePass& pass) const;

private:
    using Plan = std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan_s*)>;
    Plan planRows(int sign) const;
    Plan planColumns(int length, int fromStride, int toStride, int sign) const;

    /// With routes, a thread keeps to one plane of `work`, which stays in its cache.
    Float2* spectrumOf(const RoutedTilePass& pass, int x) const;

    Int3 size_;
    int planes_, firstRow_, rows_, rowLength_;
    std::size_t realPlane_, plane_;
    Plan zForward_, zBackward_, yForward_, yBackward_, xForward_, xBackward_;
};

}  // namespace wavemd::gpu::fft
