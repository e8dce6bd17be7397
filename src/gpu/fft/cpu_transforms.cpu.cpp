#include "gpu/fft/cpu_transforms.hpp"

#include <fftw3.h>
#include <omp.h>

#include "gpu/kernel.hpp"

namespace wavemd::gpu::fft {
namespace {

constexpr int simdValues = 4;                 // a plan may be reused only on arrays that are aligned alike
constexpr unsigned planning = FFTW_ESTIMATE;  // a plan chosen by timing would change the bits from run to run

/// It starts as zeros.
template <class T>
struct AlignedArray : std::unique_ptr<T, void (*)(void*)> {
    explicit AlignedArray(std::size_t count)
        : std::unique_ptr<T, void (*)(void*)>(static_cast<T*>(fftwf_malloc(count * sizeof(T))), &fftwf_free) {
        std::fill_n(this->get(), count, T{});
    }
};

fftwf_complex* native(Float2* values) { return reinterpret_cast<fftwf_complex*>(values); }

/// The lines of a part are neighbours in each plane, and on their route.
void followRoutes(const RoutedTilePass& a, int x, Float2* spectrum) {
    for (std::size_t place = 0; place < a.routes.ofPlace.size(); place += a.routes.ofPlace[place].y) {
        const Int2 route = a.routes.ofPlace[place];
        Float2* routed = &a.routes.values[route.x + x * route.y];
        a.backward ? std::copy_n(routed, route.y, spectrum + place) : std::copy_n(spectrum + place, route.y, routed);
    }
}

void transformPlanesOnCpu(const RoutedTilePass& a) { a.backward ? a.cpu->backwardPlanes(a) : a.cpu->forwardPlanes(a); }
void transformPlanesInPlaceOnCpu(const TilePass& a) { transformPlanesOnCpu({a, {}}); }

const CpuTwin<RoutedTilePass> routedPlanesTwin(&transformPlanesOnCpu);
const CpuTwin<TilePass> planesTwin(&transformPlanesInPlaceOnCpu);

}  // namespace

// FFTW's estimates choose good plans only for transforms out of place, along one axis, with aligned rows.
CpuTransforms::CpuTransforms(const Int3& size, int planes, int firstRow, int rows)
    : size_(size),
      planes_(planes),
      firstRow_(firstRow),
      rows_(rows),
      rowLength_((size.z / 2 + simdValues) / simdValues * simdValues),
      realPlane_(static_cast<std::size_t>(size.y) * size.z),
      plane_(static_cast<std::size_t>(size.y) * rowLength_),
      zForward_(planRows(FFTW_FORWARD)),
      zBackward_(planRows(FFTW_BACKWARD)),
      yForward_(planColumns(size.y, rowLength_, rowLength_, FFTW_FORWARD)),
      yBackward_(planColumns(size.y, rowLength_, rowLength_, FFTW_BACKWARD)),
      xForward_(planColumns(size.x, std::max(rows, 1) * rowLength_, rowLength_, FFTW_FORWARD)),
      xBackward_(planColumns(size.x, rowLength_, std::max(rows, 1) * rowLength_, FFTW_BACKWARD)) {}

CpuTransforms::Plan CpuTransforms::planRows(int sign) const {
    const AlignedArray<float> real(realPlane_);
    const AlignedArray<Float2> rows(plane_);
    return {sign == FFTW_FORWARD ? fftwf_plan_many_dft_r2c(1, &size_.z, size_.y, real.get(), nullptr, 1, size_.z,
                                                           native(rows.get()), nullptr, 1, rowLength_, planning)
                                 : fftwf_plan_many_dft_c2r(1, &size_.z, size_.y, native(rows.get()), nullptr, 1,
                                                           rowLength_, real.get(), nullptr, 1, size_.z, planning),
            &fftwf_destroy_plan};
}

CpuTransforms::Plan CpuTransforms::planColumns(int length, int fromStride, int toStride, int sign) const {
    const AlignedArray<Float2> from(static_cast<std::size_t>(length) * fromStride);
    const AlignedArray<Float2> to(static_cast<std::size_t>(length) * toStride);
    return {fftwf_plan_many_dft(1, &length, rowLength_, native(from.get()), nullptr, fromStride, 1, native(to.get()),
                                nullptr, toStride, 1, sign, planning),
            &fftwf_destroy_plan};
}

Float2* CpuTransforms::spectrumOf(const RoutedTilePass& pass, int x) const {
    return rawPointer(pass.work) + (pass.routes.ofPlace.empty() ? x : omp_get_thread_num()) * plane_;
}

void CpuTransforms::forwardPlanes(const RoutedTilePass& pass) const {
#pragma omp parallel
    {
        const AlignedArray<float> real(realPlane_);
        const AlignedArray<Float2> rows(plane_);
#pragma omp for schedule(static)
        for (int x = 0; x < planes_; ++x) {
            int* plane = rawPointer(pass.input) + x * realPlane_;
            std::transform(plane, plane + realPlane_, real.get(),
                           [scale = pass.scale](int v) { return static_cast<float>(v) * scale; });
            std::fill_n(plane, realPlane_, 0);
            fftwf_execute_dft_r2c(zForward_.get(), real.get(), native(rows.get()));
            fftwf_execute_dft(yForward_.get(), native(rows.get()), native(spectrumOf(pass, x)));
            followRoutes(pass, x, spectrumOf(pass, x));
        }
    }
}

void CpuTransforms::convolveSlabs(Float2* spectrum, const std::function<void(const Slab&)>& multiply) const {
#pragma omp parallel
    {
        const AlignedArray<Float2> slab(static_cast<std::size_t>(size_.x) * rowLength_);
#pragma omp for
        for (int ky = 0; ky < rows_; ++ky) {
            Float2* rows = spectrum + static_cast<std::ptrdiff_t>(ky) * rowLength_;
            fftwf_execute_dft(xForward_.get(), native(rows), native(slab.get()));
            multiply({firstRow_ + ky, slab.get(), rowLength_});
            fftwf_execute_dft(xBackward_.get(), native(slab.get()), native(rows));
        }
    }
}

void CpuTransforms::backwardPlanes(const RoutedTilePass& pass) const {
#pragma omp parallel
    {
        const AlignedArray<float> real(realPlane_);
        const AlignedArray<Float2> rows(plane_);
#pragma omp for schedule(static)
        for (int x = 0; x < planes_; ++x) {
            followRoutes(pass, x, spectrumOf(pass, x));
            fftwf_execute_dft(yBackward_.get(), native(spectrumOf(pass, x)), native(rows.get()));
            fftwf_execute_dft_c2r(zBackward_.get(), native(rows.get()), real.get());
            std::copy_n(real.get(), realPlane_, rawPointer(pass.output) + x * realPlane_);
        }
    }
}

}  // namespace wavemd::gpu::fft
