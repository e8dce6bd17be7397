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

/// One of several devices that share a convolution. Each takes some planes of x, and then some lines along x.
struct Part {
    int index = 0;  // below 0: it takes none
    int count = 1;

    int firstOf(int things) const { return index < 0 ? 0 : static_cast<int>(std::int64_t{things} * index / count); }
    int shareOf(int things) const { return index < 0 ? 0 : Part{index + 1, count}.firstOf(things) - firstOf(things); }
};

/// output = backward FFT of (factor(k) * forward FFT of (scale * input)), for real grids [x][y][z] of any size, without
/// normalisation. The factor comes from a solver in the caller's kernel source: see convolve_device.hpp.
class Convolution {
public:
    Convolution(Stream& stream, const Int3& size, const Shape& shape = {}, const Part& part = {});
    Convolution(Convolution&&) noexcept;
    Convolution& operator=(Convolution&&) noexcept;
    ~Convolution();

    /// `input` is in fixed point, and is left as zeros.
    template <class Parameters>
    void run(Stream& stream, DeviceSpan<int> input, float scale, DeviceSpan<float> output,
             const Parameters& parameters) {
        forward(stream, input, scale, output);
        convolveLines(stream, planes_, parameters);
        backward(stream, output);
    }

    // The stages of run(), for a part. Its grids hold only its planes.
    /// forward() leaves the spectra of the planes, of planeSize() values each, there, and backward() takes them.
    void route(const SpectrumRoutes& routes) { routes_ = routes; }
    void forward(Stream& stream, DeviceSpan<int> input, float scale, DeviceSpan<float> output);
    /// `lines` holds the values at linesOf() this part for each x in turn.
    template <class Parameters>
    void convolveLines(Stream& stream, DeviceSpan<Float2> lines, const Parameters& parameters) {
        spectrum_.work = lines;
        launch(stream, spectrumGrid_, Convolve<Parameters>{spectrum_, parameters});
    }
    void backward(Stream& stream, DeviceSpan<float> output) const;
    int planeSize() const;
    /// Places in a plane, in ascending order.
    std::vector<int> linesOf(const Part& part) const;

    const Shape& shape() const { return shape_; }

private:
    struct PlannedPass {
        TilePass pass;
        Grid grid;
    };

    void launchPass(Stream& stream, std::size_t index, const TilePass& pass) const;
    void planTiles(Stream& stream, int rows, int columns, bool alongY, bool alongZ);
    void planSpectrum(Stream& stream);
    void planCpu(Device& device);

    Int3 size_;
    int depth_;  // complex values along z
    Part part_;
    Int3 slab_;  // the size of this part's planes
    Shape shape_;
    DeviceSpan<Float2> planes_;
    std::vector<PlannedPass> tilePasses_;
    SpectrumRoutes routes_;
    SpectrumPass spectrum_{};
    Grid spectrumGrid_;
    std::vector<DeviceBuffer<Float2>> tables_;
    DeviceBuffer<LinePair> pairs_;
    DeviceBuffer<Float2> work_;  // empty where the output grid can hold the spectrum
    std::unique_ptr<CpuTransforms> cpu_;
};

}  // namespace wavemd::gpu::fft
