#pragma once

#include <optional>

#include "gpu/fft/convolution.hpp"
#include "gpu/scan.hpp"
#include "md/forces/pme/mesh_kernels.hpp"
#include "md/forces/pme/shared_grid.hpp"
#include "md/forces/pme/sources.hpp"

namespace wavemd::md {

/// The reciprocal part of smooth PME on one grid: spread, convolve, gather.
class Mesh {
public:
    Mesh(gpu::Stream& stream, const System& system, const AtomsView& atoms, const MeshSource& source,
         SharedGrid* shared = nullptr, gpu::DeviceSpan<int> residents = {});

    /// Must follow each search.
    void onNewSlots(gpu::Stream& stream);

    /// Comes first in a step, since the other two wait for it.
    void spread(gpu::Stream& stream);
    void convolveAndGather(gpu::Stream& stream, bool totals) {
        convolve(stream, totals);
        gather(stream);
    }

    // For those who spread and gather atoms of their own.
    /// The part of onNewSlots() that the grid needs.
    void coverRegion(gpu::Stream& stream);
    OnWholeGrid wholeGrid(const gpu::Device& device) const;
    void convolve(gpu::Stream& stream, bool totals);
    void gather(gpu::Stream& stream);

private:
    void cover(gpu::Stream& stream, const Int3& size);
    MeshView viewForBricks() const;
    bool usesBricks() const { return view_.order <= Bricks::highestOrder; }

    gpu::DeviceBuffer<float> weights_;
    gpu::DeviceBuffer<int> density_;
    gpu::DeviceBuffer<float> potential_;
    gpu::DeviceBuffer<float> inverseModuli_;
    SharedGrid* shared_;
    std::optional<gpu::fft::Convolution> convolution_;  // without that
    MeshView view_;
    SolveParameters solve_;

    Bricks bricks_;
    gpu::DeviceBuffer<Int3> tileOrigins_;
    gpu::Scan scan_;
    gpu::DeviceBuffer<int> atomsInBrick_, brickStarts_, brickSlots_;
    gpu::DeviceBuffer<Int2> placeOfSlot_;
};

}  // namespace wavemd::md
