#include "gpu/fft/convolution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "gpu/convoy/convoys.hpp"
#include "gpu/fft/axis.hpp"
#include "gpu/fft/cpu_transforms.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::gpu::fft {
namespace {

constexpr int longestAxis = 4096;

std::size_t pointsOf(const Int3& size) { return std::size_t{1} * size.x * size.y * size.z; }

int largestDivisorUpTo(int n, int most) {
    int divisor = std::clamp(most, 1, n);
    while (n % divisor != 0) --divisor;
    return divisor;
}

/// An odd pitch spreads the lines along z over all banks of shared memory.
int pitchFor(int columns, bool alongZ) { return alongZ ? columns | 1 : columns; }

std::size_t sharedBytesFor(std::size_t tableSize, int tileSize, bool withScratch) {
    return (tableSize + std::size_t{withScratch ? 2U : 1U} * tileSize) * sizeof(Float2);
}

/// The rules come from benchmarks/fft on an H200.
Shape completed(Shape shape, const Int3& size, int depth, const Runtime& runtime) {
    const DeviceProperties& device = runtime.properties;
    const LaunchShapes& tuned = runtime.tuning.shapes;
    constexpr int largestPlane = 6000;  // beyond this, more and smaller blocks gain more than two launches cost
    constexpr int usualTile = 3500;
    const int plane = size.y * depth;
    const bool planeNeedsScratch = Axis(size.y).needsScratch() || Axis(depth).needsScratch();
    const std::size_t planeBytes = sharedBytesFor(size.y + depth, size.y * pitchFor(depth, true), planeNeedsScratch);
    const bool wantsPlanes = tuned.fftLaunches == 0 ? plane <= largestPlane : tuned.fftLaunches == 3;
    if (shape.launches == 0) shape.launches = wantsPlanes && planeBytes <= device.sharedBytesPerBlock ? 3 : 5;
    if (shape.tileElements == 0) shape.tileElements = usualTile;
    if (shape.pairsPerBlock == 0) {
        // A small grid needs many blocks to use every multiprocessor, and a large one needs long runs of memory.
        // In a batch that fills the device, full blocks count for more.
        const bool fillsBlocks =
            runtime.convoys != nullptr && runtime.convoys->sharesLaunches() && !runtime.roundsAlikeInBatches;
        const int usualPairs = fillsBlocks ? 16 : plane <= usualTile ? 4 : 8;
        shape.pairsPerBlock = tuned.fftPairsPerBlock > 0 ? tuned.fftPairsPerBlock : usualPairs;
        const int copies = Axis(size.x).needsScratch() ? 2 : 1;
        while (shape.pairsPerBlock > 1 && 2 * shape.pairsPerBlock * size.x * copies > usualTile)
            shape.pairsPerBlock /= 2;
    }
    return shape;
}

/// Each line along x with its mirror image, in the order of memory. Those at kz = 0 take longer, so they come first.
std::vector<LinePair> pairLines(const Int3& size, int depth) {
    const std::vector<int> rows = Axis(size.y).places();
    const std::vector<int> columns = Axis(depth).places();
    std::vector<LinePair> pairs;
    for (int ky = 0; ky < size.y; ++ky) {
        const int mirrorKy = (size.y - ky) % size.y;
        for (int kz = 0; kz < depth; ++kz) {
            const int line = rows[ky] * depth + columns[kz];
            const int mirror = rows[mirrorKy] * depth + columns[(depth - kz) % depth];
            const bool leads = size.z % 2 == 0 || kz == 0 ? line <= mirror : kz <= size.z / 2;
            if (!leads) continue;
            pairs.push_back({line, mirror, static_cast<std::int16_t>(ky), static_cast<std::int16_t>(mirrorKy),
                             static_cast<std::int16_t>(kz)});
        }
    }
    std::sort(pairs.begin(), pairs.end(), [](const LinePair& a, const LinePair& b) {
        return std::pair(a.kz != 0, a.line) < std::pair(b.kz != 0, b.line);
    });
    return pairs;
}

std::vector<LinePair> pairsOfPart(const Int3& size, int depth, const Part& part) {
    const std::vector<LinePair> all = pairLines(size, depth);
    const auto first = all.begin() + part.firstOf(static_cast<int>(all.size()));
    return {first, first + part.shareOf(static_cast<int>(all.size()))};
}

}  // namespace

Convolution::Convolution(Stream& stream, const Int3& size, const Shape& shape, const Part& part)
    : size_(size),
      depth_(size.z % 2 == 0 ? size.z / 2 : size.z),
      part_(part),
      slab_{part.shareOf(size.x), size.y, size.z} {
    if (std::min({size.x, size.y, size.z}) < 1 || std::max({size.x, size.y, size.z}) > longestAxis ||
        pointsOf(size) > std::numeric_limits<int>::max() / 2) {
        throw Error(fmt::format(
            "An FFT grid of {} x {} x {} points is not possible: an axis takes 1 to {}, and all together 2^30.", size.x,
            size.y, size.z, longestAxis));
    }
    Device& device = stream.device();
    if (device.properties().kind == DeviceKind::cpu) {
        planCpu(device);
        return;
    }
    shape_ = completed(shape, size, depth_, device.runtime());
    if (size.z % 2 != 0) work_ = DeviceBuffer<Float2>(device, pointsOf(slab_));
    if (shape_.launches == 3) {
        planTiles(stream, size.y, depth_, true, true);
    } else {
        planTiles(stream, largestDivisorUpTo(std::max(slab_.x, 1) * size.y, shape_.tileElements / (depth_ + 1)), depth_,
                  false, true);
        planTiles(stream, size.y, largestDivisorUpTo(depth_, shape_.tileElements / size.y), true, false);
    }
    planSpectrum(stream);
}

Convolution::Convolution(Convolution&&) noexcept = default;
Convolution& Convolution::operator=(Convolution&&) noexcept = default;
Convolution::~Convolution() = default;

void Convolution::planCpu(Device& device) {
    shape_ = {.launches = 3};
    cpu_ = std::make_unique<CpuTransforms>(size_, slab_.x, part_.firstOf(size_.y), part_.shareOf(size_.y));
    work_ = DeviceBuffer<Float2>(device, cpu_->spectrumSize());
    tilePasses_.push_back({{.cpu = cpu_.get()}, blocks(1)});
    spectrum_ = {.size = size_, .cpu = cpu_.get()};
    spectrumGrid_ = blocks(1);
}

void Convolution::planTiles(Stream& stream, int rows, int columns, bool alongY, bool alongZ) {
    const Axis y(alongY ? rows : 1);
    const Axis z(alongZ ? columns : 1);
    TilePass pass{.packed = size_.z % 2 == 0,
                  .columns = Divisor::of(columns),
                  .elements = rows * columns,
                  .pitch = pitchFor(columns, alongZ),
                  .rowStride = depth_,
                  .tilesAcross = Divisor::of(depth_ / columns),
                  .bandStride = rows * depth_};
    std::vector<Float2> table;
    z.appendTo(pass.stages, table, rows, pass.pitch, 1);
    y.appendTo(pass.stages, table, columns, 1, pass.pitch);
    pass.stages.table = tables_.emplace_back(toDevice(stream, table)).span();
    pass.stages.tileSize = rows * pass.pitch;
    const std::size_t bytes = sharedBytesFor(table.size(), pass.stages.tileSize, y.needsScratch() || z.needsScratch());
    tilePasses_.push_back({pass, blocks(slab_.x * size_.y * depth_ / pass.elements, bytes)});
}

void Convolution::planSpectrum(Stream& stream) {
    const auto perBlock = static_cast<std::size_t>(shape_.pairsPerBlock);
    std::vector<LinePair> pairs = pairsOfPart(size_, depth_, part_);
    const std::vector<int> ownLines = linesOf(part_);
    for (LinePair& pair : pairs) {
        for (int* line : {&pair.line, &pair.mirror})
            *line = static_cast<int>(std::ranges::lower_bound(ownLines, *line) - ownLines.begin());
    }
    const std::size_t blockCount = (pairs.size() + perBlock - 1) / perBlock;
    pairs.resize(blockCount * perBlock, {-1, -1});
    pairs_ = toDevice(stream, pairs);
    spectrum_ = {.pairs = pairs_.span(),
                 .rootsZ = tables_.emplace_back(toDevice(stream, unitRoots(size_.z))).span(),
                 .size = size_,
                 .planeStride = static_cast<int>(ownLines.size()),
                 .pairShift = std::countr_zero(perBlock),
                 .firstPlace = size_.x};

    const Axis x(size_.x);
    const int lines = 2 * shape_.pairsPerBlock;
    std::vector<Float2> table;
    x.appendTo(spectrum_.stages, table, lines, 1, lines);
    const std::vector<int> rows = x.places();
    for (int kx = 0; kx < size_.x; ++kx) {
        table.push_back(std::bit_cast<Float2>(Int2{rows[kx], rows[(size_.x - kx) % size_.x]}));
    }
    spectrum_.stages.table = tables_.emplace_back(toDevice(stream, table)).span();
    spectrum_.stages.tileSize = lines * size_.x;
    spectrumGrid_ = blocks(blockCount, sharedBytesFor(table.size(), spectrum_.stages.tileSize, x.needsScratch()));
}

int Convolution::planeSize() const { return size_.y * (cpu_ ? cpu_->rowLength() : depth_); }

std::vector<int> Convolution::linesOf(const Part& part) const {
    std::vector<int> lines;
    if (cpu_) {
        lines.resize(static_cast<std::size_t>(part.shareOf(size_.y)) * cpu_->rowLength());
        std::iota(lines.begin(), lines.end(), part.firstOf(size_.y) * cpu_->rowLength());
        return lines;
    }
    for (const LinePair& pair : pairsOfPart(size_, depth_, part)) {
        lines.push_back(pair.line);
        if (pair.mirror != pair.line) lines.push_back(pair.mirror);
    }
    std::ranges::sort(lines);
    return lines;
}

void Convolution::launchPass(Stream& stream, std::size_t index, const TilePass& pass) const {
    if (index + 1 < tilePasses_.size() || routes_.ofPlace.empty()) return launch(stream, tilePasses_[index].grid, pass);
    launch(stream, tilePasses_[index].grid, RoutedTilePass{pass, routes_});
}

void Convolution::forward(Stream& stream, DeviceSpan<int> input, float scale, DeviceSpan<float> output) {
    if (input.size() != pointsOf(slab_) || output.size() != pointsOf(slab_)) {
        throw Error(fmt::format("A convolution of {} points got grids of {} and {}.", pointsOf(slab_), input.size(),
                                output.size()));
    }
    planes_ = work_.size() > 0 ? work_.span() : output.viewAs<Float2>();
    for (std::size_t i = 0; i < tilePasses_.size(); ++i) {
        TilePass pass = tilePasses_[i].pass;
        pass.work = planes_;
        pass.scale = scale;
        if (i == 0) pass.input = input;
        launchPass(stream, i, pass);
    }
}

void Convolution::backward(Stream& stream, DeviceSpan<float> output) const {
    for (std::size_t i = tilePasses_.size(); i-- > 0;) {
        TilePass pass = tilePasses_[i].pass;
        pass.work = planes_;
        pass.backward = true;
        if (i == 0) pass.output = output;
        launchPass(stream, i, pass);
    }
}

}  // namespace wavemd::gpu::fft
