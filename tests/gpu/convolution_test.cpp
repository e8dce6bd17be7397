#include "gpu/fft/convolution.hpp"

#include <fftw3.h>
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "gpu/filter.hpp"

namespace wavemd::gpu::probes {
namespace {

// Rounding errors of an FFT grow with the root of its depth: some 30 roundings each way give an RMS error near
// 8 x 2^-24 of the result's RMS. The worst of 10^5 points lies at 5 times that, and a plain sum of 67 terms doubles it.
constexpr double fftTolerance = 80 * 0x1p-24;
constexpr float gridScale = 0x1p-20F;

struct Filtered {
    std::vector<double> grid;
    double calls{}, power{}, rms{};
};

Filtered filterByFftw(const Int3& n, const std::vector<int>& input) {
    Filtered result{std::vector<double>(input.begin(), input.end())};
    for (double& value : result.grid) value *= gridScale;
    const int depth = n.z / 2 + 1;
    std::vector<std::array<double, 2>> spectrum(std::size_t{1} * n.x * n.y * depth);
    auto* values = reinterpret_cast<fftw_complex*>(spectrum.data());
    const auto runOnce = [](fftw_plan plan) {
        fftw_execute(plan);
        fftw_destroy_plan(plan);
    };
    runOnce(fftw_plan_dft_r2c_3d(n.x, n.y, n.z, result.grid.data(), values, FFTW_ESTIMATE));
    for (int i = 0; i < std::ssize(spectrum); ++i) {
        const double factor = filterFactor(i / depth / n.y, i / depth % n.y, i % depth);
        auto& [re, im] = spectrum[i];
        result.calls += 1;
        result.power += factor * (re * re + im * im);
        re *= factor;
        im *= factor;
    }
    runOnce(fftw_plan_dft_c2r_3d(n.x, n.y, n.z, values, result.grid.data(), FFTW_ESTIMATE));
    for (const double value : result.grid) result.rms += value * value;
    result.rms = std::sqrt(result.rms / static_cast<double>(input.size()));
    return result;
}

class Convolutions : public testing::TestWithParam<DeviceKind> {
protected:
    void expectSameAsFftw(const Int3& size, const fft::Shape& shape = {}) {
        SCOPED_TRACE(testing::Message() << size.x << " x " << size.y << " x " << size.z << ", " << shape.launches);
        std::vector<int> values(std::size_t{1} * size.x * size.y * size.z);
        std::uint32_t random = 12345;
        for (int& value : values) value = static_cast<int>(random = random * 1664525 + 1013904223) / 1024;
        DeviceBuffer<int> input = toDevice(stream, values);
        DeviceBuffer<float> output(device, values.size());
        DeviceBuffer<Sum> totals(device, 2);
        fft::Convolution convolution(stream, size, shape);
        convolution.run(stream, input.span(), gridScale, output.span(), Filter{totals.span()});

        const Filtered expected = filterByFftw(size, values);
        const std::vector<float> found = toHost(stream, output.span());
        for (std::size_t i = 0; i < found.size(); ++i) {
            ASSERT_NEAR(found[i], expected.grid[i], fftTolerance * expected.rms) << i;
        }
        const std::vector<Sum> sums = toHost(stream, totals.span());
        EXPECT_EQ(sums[0].value(), expected.calls);
        EXPECT_NEAR(sums[1].value(), expected.power, fftTolerance * expected.power);
        EXPECT_EQ(toHost(stream, input.span()), std::vector<int>(values.size()));
    }

    Device device{GetParam(), {.threads = 2, .shuffleSeed = 5}};
    Stream stream{device};
};

INSTANTIATE_TEST_SUITE_P(On, Convolutions, testing::ValuesIn(availableDevices()),
                         [](const auto& test) { return backendName(test.param); });

TEST_P(Convolutions, EveryLengthOnEveryAxis) {
    for (int n = 1; n <= 36; ++n) {
        expectSameAsFftw({n, 3, 4});
        expectSameAsFftw({4, n, 5});
        expectSameAsFftw({3, 4, n});
    }
}

TEST_P(Convolutions, LongAxesAndLargePrimes) {
    for (const int n : {67, 120, 208, 289, 323, 512}) {
        expectSameAsFftw({n, 2, 6});
        expectSameAsFftw({2, n, 6});
        expectSameAsFftw({3, 2, n});
    }
}

TEST_P(Convolutions, EveryShape) {
    for (const Int3 size : {Int3{20, 28, 24}, Int3{9, 34, 25}}) {
        expectSameAsFftw(size, {.launches = 3, .pairsPerBlock = 32});
        expectSameAsFftw(size, {.launches = 5, .tileElements = 200, .pairsPerBlock = 2});
    }
}

TEST_P(Convolutions, TypicalGridAndOneWhosePlanesExceedSharedMemory) {
    expectSameAsFftw({52, 52, 52});
    expectSameAsFftw({2, 256, 240});
}

TEST_P(Convolutions, ImpossibleGridsAreErrors) {
    EXPECT_THROW(fft::Convolution(stream, {8, 0, 8}), Error);
    EXPECT_THROW(fft::Convolution(stream, {2000, 2000, 2000}), Error);
}

}  // namespace
}  // namespace wavemd::gpu::probes
