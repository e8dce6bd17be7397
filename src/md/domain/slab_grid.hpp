#pragma once

#include "comm/transfer.hpp"
#include "gpu/fft/convolution.hpp"
#include "md/domain/kernels.hpp"
#include "md/domain/partition.hpp"
#include "md/forces/pme/shared_grid.hpp"

namespace wavemd::md {

/// The last `slabs` ranks each transform a slab of planes along x. A convolution is four rounds of messages: pieces to
/// slabs, slabs to lines along x, and both ways back. The densities are integers, so their sums need no order.
class SlabGrid final : public SharedGrid {
public:
    SlabGrid(gpu::Stream& stream, comm::Transfer& transfer, const Settings& settings, int slabs);

    /// Lays out the pieces for these blocks of the first ranks, whose atoms may stray `margin` nm from them.
    void cover(gpu::Stream& stream, std::span<const Block> blocks, const ColumnGrid& columns, const Tensor& box,
               double margin);
    /// Must follow each change of the box or the pieces.
    void followBox(gpu::Stream& stream, gpu::DeviceSpan<const Cell> whole);

    Int3 pieceSize() const override { return pieceSize_; }
    gpu::DeviceSpan<Cell> pieceCell() override { return cell_.span(); }
    void convolve(gpu::Stream& stream, gpu::DeviceSpan<int> density, float scale, gpu::DeviceSpan<float> potential,
                  const SolveGeneral& solve) override;

private:
    /// The points from `first` on, which may lie beyond the grid's ends.
    struct Piece {
        Int3 first, size;
    };

    gpu::fft::Part partOf(int rank) const { return {rank - (transfer_.ranks().count() - slabs_), slabs_}; }
    Piece pieceFor(const Block& block, const ColumnGrid& columns, const Tensor& box, double margin) const;
    void planLines(gpu::Stream& stream);
    void addRoutes(int region, const Piece& piece, std::vector<PiecePlane>& planes);

    comm::Transfer& transfer_;
    const Settings& settings_;
    Int3 size_;
    int slabs_;
    gpu::fft::Part part_;
    gpu::fft::Convolution convolution_;
    gpu::DeviceBuffer<int> density_;
    gpu::DeviceBuffer<float> potential_;
    gpu::DeviceBuffer<Cell> cell_;
    std::vector<int> rankOfPlane_;

    Int3 pieceSize_{1, 1, 1};
    std::vector<comm::Stretch> ofPiece_, ofPlanes_;
    gpu::DeviceBuffer<PiecePlane> planes_;
    std::size_t planesInSlab_ = 0;  // they come first
    gpu::DeviceBuffer<int> planeMessages_;
    MovePlanes planeMove_{};

    std::vector<comm::Stretch> ofSpectrum_, ofLines_;
    gpu::DeviceBuffer<Int2> lineRoutes_;
    gpu::DeviceBuffer<Float2> spectrum_;
};

}  // namespace wavemd::md
