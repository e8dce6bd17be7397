#pragma once

// The arguments of the convolution's kernels.
//
// Two neighbours along z form one complex number, so the grid is transformed as a complex one of half the depth, and
// the pass along x untangles each value from its mirror image at -k. An odd depth gets imaginary parts of zero instead.
// Forward stages decimate in frequency and backward stages are their transposes, so nothing is ever reordered. The
// backward transform is the forward one between two complex conjugations.

#include <array>
#include <cstdint>

#include "base/vector.hpp"
#include "gpu/buffer.hpp"

namespace wavemd::gpu::fft {

class CpuTransforms;

/// Division by a multiplication; exact while the dividend times the divisor is below 2^31.
struct Divisor {
    int value;
    std::uint32_t inverse;

    static Divisor of(int value) { return {value, (1U << 31U) / value + 1}; }
    WAVEMD_HOST_DEVICE int quotientOf(int n) const {
        return static_cast<int>(std::uint64_t{2U * static_cast<std::uint32_t>(n)} * inverse >> 32U);
    }
};

/// The radices whose butterflies are written out in registers; other primes take plain sums.
inline constexpr std::array<int, 13> registerRadices{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16};

/// One round of butterflies, in place, on all lines of a tile in shared memory.
struct Stage {
    int radix;
    int butterflies;
    Divisor lines;
    Divisor gap;  // between the inputs of a butterfly, in elements of the line
    int lineStride, elementStride;
    int firstTwiddle, twiddleStep;
};

/// Shared memory holds the table, the tile and, if a stage takes the general path, a second tile.
struct Stages {
    static constexpr int most = 10;

    DeviceSpan<const Float2> table;
    int tileSize;
    int count;
    std::array<Stage, most> list;
};

/// Each block transforms one rectangle of a yz-plane, along y, z or both.
struct TilePass {
    Stages stages;
    DeviceSpan<int> input;  // of the first pass, else empty
    DeviceSpan<Float2> work;
    DeviceSpan<float> output;  // of the last pass, else empty
    float scale;
    bool backward;
    bool packed;  // two real values a complex one
    Divisor columns;
    int elements;
    int pitch;      // of the tile's rows
    int rowStride;  // of the grid's rows
    Divisor tilesAcross;
    int bandStride;  // between two rows of tiles
    const CpuTransforms* cpu;
};

/// Where the spectra of the planes lie if several devices share the lines along x.
struct SpectrumRoutes {
    DeviceSpan<const Int2> ofPlace;  // in a plane: where the first plane's value lies, and the stride to the next
    DeviceSpan<Float2> values;
};

/// A pass along y that writes its spectra there, or backward reads them from there.
struct RoutedTilePass : TilePass {
    SpectrumRoutes routes;
};

/// A line along x and its mirror image, by their places in a plane.
struct alignas(16) LinePair {
    int line, mirror;  // -1 pads the last block
    std::int16_t ky, mirrorKy, kz;
};

/// Each block transforms some pairs of lines along x, multiplies them, and transforms them back.
struct SpectrumPass {
    static constexpr int threads = 256;

    Stages stages;
    DeviceSpan<Float2> work;
    DeviceSpan<const LinePair> pairs;
    DeviceSpan<const Float2> rootsZ;  // exp(-2 pi i kz / nz)
    Int3 size;
    int planeStride;
    int pairShift;   // a block has 2^pairShift pairs
    int firstPlace;  // in the table: the rows that hold kx and -kx, as an Int2 for each kx
    const CpuTransforms* cpu;
};

template <class Parameters>
struct Convolve {
    SpectrumPass pass;
    Parameters parameters;
};

}  // namespace wavemd::gpu::fft
