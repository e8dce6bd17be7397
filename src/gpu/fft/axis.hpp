#pragma once

#include <vector>

#include "gpu/fft/passes.hpp"

namespace wavemd::gpu::fft {

/// exp(-2 pi i k / n) for each k.
std::vector<Float2> unitRoots(int n);

/// The plan for transforms of one length.
class Axis {
public:
    explicit Axis(int length);

    /// The place of each frequency after the forward stages.
    std::vector<int> places() const;
    bool needsScratch() const;

    /// Adds this axis's stages for `lines` lines of a tile, and its twiddles to the table.
    void appendTo(Stages& stages, std::vector<Float2>& table, int lines, int lineStride, int elementStride) const;

private:
    int length_;
    std::vector<int> radices_;
};

}  // namespace wavemd::gpu::fft
