// Times the convolution on the GPU, in its own choice of shape and, with -shapes, in all others, beside cuFFT.

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <string_view>

#ifdef WAVEMD_CUFFT
#include <cufft.h>
#endif

#include "base/error.hpp"
#include "fft/gaussian.hpp"
#include "gpu/fft/convolution.hpp"
#include "gpu/kernels.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::benchmarks {
namespace {

std::size_t pointsOf(const Int3& size) { return std::size_t{1} * size.x * size.y * size.z; }

/// The least mean time of a call in three series of calls, each enqueued back to back.
template <class Enqueue>
double microsecondsOf(gpu::Device& device, Enqueue enqueue) {
    constexpr int calls = 100;
    double least = HUGE_VAL;
    for (int series = 0; series < 3; ++series) {
        device.runtime().synchronize();
        const double start = omp_get_wtime();
        for (int call = 0; call < calls; ++call) enqueue();
        device.runtime().synchronize();
        least = std::min(least, 1e6 * (omp_get_wtime() - start) / calls);
    }
    return least;
}

void timeShape(gpu::Stream& stream, const Int3& size, const gpu::fft::Shape& wanted) {
    gpu::Device& device = stream.device();
    gpu::DeviceBuffer<int> input(device, pointsOf(size));
    gpu::DeviceBuffer<float> output(device, pointsOf(size));
    gpu::fft::Convolution convolution(stream, size, wanted);
    const auto run = [&] { convolution.run(stream, input.span(), 1, output.span(), Gaussian{size, 0.01F}); };
    const gpu::fft::Shape& shape = convolution.shape();
    const double early = microsecondsOf(device, run);
    const bool allowed = std::exchange(device.runtime().allowsEarlyStarts, false);
    const double late = microsecondsOf(device, run);
    gpu::startKernelTiming(device);
    microsecondsOf(device, run);
    fmt::print("  launches {} tile {:4} pairs {:2}: {:6.1f} us, {:6.1f} without early starts;", shape.launches,
               shape.tileElements, shape.pairsPerBlock, early, late);
    for (const gpu::KernelTime& time : gpu::kernelTimes(device)) {
        fmt::print(" {} {:.1f}", time.name, 1e6 * time.seconds / static_cast<double>(time.calls));
    }
    fmt::print("\n");
    device.runtime().hook.reset();
    device.runtime().allowsEarlyStarts = allowed;
}

void timeOtherShapes(gpu::Stream& stream, const Int3& size) {
    std::vector<gpu::fft::Shape> shapes{{.launches = 3}};
    for (const int elements : {900, 1800, 3500}) shapes.push_back({.launches = 5, .tileElements = elements});
    for (const int pairs : {2, 4, 8, 16}) shapes.push_back({.pairsPerBlock = pairs});
    for (const gpu::fft::Shape& shape : shapes) {
        try {
            timeShape(stream, size, shape);
        } catch (const Error& error) {
            fmt::print("  {}\n", error.what());
        }
    }
}

#ifdef WAVEMD_CUFFT
void timeCufft(gpu::Device& device, const Int3& size) {
    gpu::DeviceBuffer<cufftReal> grid(device, pointsOf(size));
    gpu::DeviceBuffer<cufftComplex> spectrum(device, pointsOf({size.x, size.y, size.z / 2 + 1}));
    cufftReal* real = gpu::detail::SpanAccess::pointer(grid.span());
    cufftComplex* complex = gpu::detail::SpanAccess::pointer(spectrum.span());
    const auto check = [](cufftResult result) {
        if (result != CUFFT_SUCCESS) throw Error(fmt::format("cuFFT failed with code {}.", static_cast<int>(result)));
    };
    cufftHandle forward{};
    cufftHandle backward{};
    check(cufftPlan3d(&forward, size.x, size.y, size.z, CUFFT_R2C));
    check(cufftPlan3d(&backward, size.x, size.y, size.z, CUFFT_C2R));
    const double time = microsecondsOf(device, [&] {
        check(cufftExecR2C(forward, real, complex));
        check(cufftExecC2R(backward, complex, real));
    });
    fmt::print("  cuFFT, there and back with no solve and no clearing: {:.1f} us\n", time);
    check(cufftDestroy(forward));
    check(cufftDestroy(backward));
}
#endif

void timeGrids(bool allShapes) {
    gpu::Device device(gpu::DeviceKind::gpu);
    gpu::Stream stream(device);
    fmt::print("{}\n", device.properties().name);
    for (const Int3 size : {Int3{52, 52, 52}, Int3{64, 64, 64}, Int3{72, 72, 72}, Int3{104, 104, 52},
                            Int3{128, 128, 128}, Int3{208, 208, 160}}) {
        fmt::print("{} x {} x {}\n", size.x, size.y, size.z);
        timeShape(stream, size, {});
        if (allShapes) timeOtherShapes(stream, size);
#ifdef WAVEMD_CUFFT
        timeCufft(device, size);
#endif
    }
}

}  // namespace
}  // namespace wavemd::benchmarks

int main(int argc, char** argv) {
    try {
        wavemd::benchmarks::timeGrids(argc > 1 && std::string_view(argv[1]) == "-shapes");
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
