#include "gpu/fft/cpu_transforms.hpp"

#include <fftw3.h>

#include "gpu/fft/passes.hpp"
#include "gpu/kernel.hpp"

namespace wavemd::gpu::fft {
namespace {

constexpr std::size_t simdValues = 8;         // a plan may be reused only on arrays that are aligned alike
constexpr unsigned planning = FFTW_ESTIMATE;  // a plan chosen by timing would change the bits from run to run

template <class T>
auto alignedArray(std::size_t count) {
    return std::unique_ptr<T, void (*)(void*)>(static_cast<T*>(fftwf_malloc(count * sizeof(T))), &fftwf_free);
}

fftwf_complex* native(Float2* values) { return reinterpret_cast<fftwf_complex*>(values); }

void transformPlanesOnCpu(const TilePass& a) {
    if (a.backward) {
        a.cpu->backwardPlanes(rawPointer(a.work), rawPointer(a.output));
    } else {
        a.cpu->forwardPlanes(rawPointer(a.input), a.scale, rawPointer(a.work));
    }
}

const CpuTwin<TilePass> planesTwin(&transformPlanesOnCpu);

}  // namespace

CpuTransforms::CpuTransforms(const Int3& size)
    : size_(size),
      depth_(size.z / 2 + 1),
      realPlane_(static_cast<std::size_t>(size.y) * size.z),
      planeStride_((size.y * depth_ + simdValues - 1) / simdValues * simdValues),
      planeForward_(planPlane(FFTW_FORWARD)),
      planeBackward_(planPlane(FFTW_BACKWARD)),
      slabForward_(planSlab(FFTW_FORWARD)),
      slabBackward_(planSlab(FFTW_BACKWARD)) {}

CpuTransforms::Plan CpuTransforms::planPlane(int sign) const {
    const auto real = alignedArray<float>(realPlane_);
    const auto plane = alignedArray<fftwf_complex>(planeStride_);
    return {sign == FFTW_FORWARD ? fftwf_plan_dft_r2c_2d(size_.y, size_.z, real.get(), plane.get(), planning)
                                 : fftwf_plan_dft_c2r_2d(size_.y, size_.z, plane.get(), real.get(), planning),
            &fftwf_destroy_plan};
}

CpuTransforms::Plan CpuTransforms::planSlab(int sign) const {
    const auto slab = alignedArray<fftwf_complex>(size_.x * depth_);
    const int lines = static_cast<int>(depth_);
    return {fftwf_plan_many_dft(1, &size_.x, lines, slab.get(), nullptr, lines, 1, slab.get(), nullptr, lines, 1, sign,
                                planning),
            &fftwf_destroy_plan};
}

void CpuTransforms::forwardPlanes(int* input, float scale, Float2* spectrum) const {
#pragma omp parallel
    {
        const auto real = alignedArray<float>(realPlane_);
#pragma omp for
        for (int x = 0; x < size_.x; ++x) {
            int* plane = input + x * realPlane_;
            std::transform(plane, plane + realPlane_, real.get(),
                           [scale](int v) { return static_cast<float>(v) * scale; });
            std::fill_n(plane, realPlane_, 0);
            fftwf_execute_dft_r2c(planeForward_.get(), real.get(), native(spectrum + x * planeStride_));
        }
    }
}

void CpuTransforms::convolveSlabs(Float2* spectrum, void (*multiply)(const void*, int, Float2*),
                                  const void* context) const {
#pragma omp parallel
    {
        const auto storage = alignedArray<Float2>(size_.x * depth_);
        Float2* slab = storage.get();
#pragma omp for
        for (int ky = 0; ky < size_.y; ++ky) {
            Float2* rows = spectrum + ky * depth_;
            for (int x = 0; x < size_.x; ++x) std::copy_n(rows + x * planeStride_, depth_, slab + x * depth_);
            fftwf_execute_dft(slabForward_.get(), native(slab), native(slab));
            multiply(context, ky, slab);
            fftwf_execute_dft(slabBackward_.get(), native(slab), native(slab));
            for (int x = 0; x < size_.x; ++x) std::copy_n(slab + x * depth_, depth_, rows + x * planeStride_);
        }
    }
}

void CpuTransforms::backwardPlanes(Float2* spectrum, float* output) const {
#pragma omp parallel
    {
        const auto real = alignedArray<float>(realPlane_);
#pragma omp for
        for (int x = 0; x < size_.x; ++x) {
            fftwf_execute_dft_c2r(planeBackward_.get(), native(spectrum + x * planeStride_), real.get());
            std::copy_n(real.get(), realPlane_, output + x * realPlane_);
        }
    }
}

}  // namespace wavemd::gpu::fft
