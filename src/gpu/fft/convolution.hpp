#pragma once

#include <memory>
#include <vector>

#include "gpu/fft/passes.hpp"
#include "gpu/launch.hpp"

namespace wavemd::gpu::fft {

/// How a convolution is cut into blocks. A field that is 0 is chosen from the grid and the device.
struct Shape {
    int launches = 0;       // 3: a block takes a whole yz-plane; 5: y and z have a pass each
    int tileElements = 0;   // with 5 launches: the most complex values in a tile, unless a single line has more
    int pairsPerBlock = 0;  // of lines along x; a power of two up to 32
};

/// output = backward FFT of (factor(k) * forward FFT of (scale * input)), for real grids [x][y][z] of any size, without
/// normalisation. The factor comes from a solver in the caller's kernel source: see convolve_device.hpp.
class Convolution {
public:
    Convolution(Stream& stream, const Int3& size, const Shape& shape = {});
    Convolution(Convolution&&) noexcept;
    Convolution& operator=(Convolution&&) noexcept;
    ~Convolution();

    /// `input` is in fixed point, and is left as zeros.
    template <class Parameters>
    void run(Stream& stream, DeviceSpan<int> input, float scale, DeviceSpan<float> output,
             const Parameters& parameters) {
        forward(stream, input, scale, output);
        launch(stream, spectrumGrid_, Convolve<Parameters>{spectrum_, parameters});
        backward(stream, output);
    }

    const Shape& shape() const { return shape_; }

private:
    struct PlannedPass {
        TilePass pass;
        Grid grid;
    };

    void planTiles(Stream& stream, int rows, int columns, bool alongY, bool alongZ);
    void planSpectrum(Stream& stream);
    void planCpu(Device& device);
    void forward(Stream& stream, DeviceSpan<int> input, float scale, DeviceSpan<float> output);
    void backward(Stream& stream, DeviceSpan<float> output) const;

    Int3 size_;
    int depth_;  // complex values along z
    Shape shape_;
    std::vector<PlannedPass> tilePasses_;
    SpectrumPass spectrum_{};
    Grid spectrumGrid_;
    std::vector<DeviceBuffer<Float2>> tables_;
    DeviceBuffer<LinePair> pairs_;
    DeviceBuffer<Float2> work_;  // empty where the output grid can hold the spectrum
    std::unique_ptr<CpuTransforms> cpu_;
};

}  // namespace wavemd::gpu::fft
