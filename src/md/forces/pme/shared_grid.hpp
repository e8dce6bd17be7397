#pragma once

#include "md/forces/pme/solve.hpp"

namespace wavemd::md {

/// The grid of a system that is split over ranks. A region spreads and gathers on a piece that covers its residents.
class SharedGrid {
public:
    virtual ~SharedGrid() = default;

    /// Only a search changes it. Point k of the whole grid, counted on beyond its ends, is at k modulo this size.
    virtual Int3 pieceSize() const = 0;
    /// Its reciprocal gives fractions of the piece.
    virtual gpu::DeviceSpan<Cell> pieceCell() = 0;
    /// As gpu::fft::Convolution::run(), with the pieces of all ranks.
    virtual void convolve(gpu::Stream& stream, gpu::DeviceSpan<int> density, float scale,
                          gpu::DeviceSpan<float> potential, const SolveGeneral& solve) = 0;
};

}  // namespace wavemd::md
