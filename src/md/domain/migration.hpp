#pragma once

#include "md/domain/partition.hpp"
#include "md/domain/route.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {

/// At a search, draws the regions anew and takes each the atoms that it needs. The host works on columns, and never
/// sees an atom.
class Migration {
public:
    /// See SplitWish for `onlyRegion`.
    Migration(gpu::Stream& stream, comm::Transfer& transfer, const System& system, const Atoms& home,
              const ColumnGrid& columns, const Int3& split, int onlyRegion);

    /// Wraps the atoms of the home into the box. That may raise a fault, and then nothing must follow.
    void wrap(gpu::Stream& stream);
    /// Lays `route` for lists of this radius, and returns what has come along it.
    Arrivals run(gpu::Stream& stream, const Box<double>& box, double radius, Route& route);
    /// Of the first ranks, after run().
    const std::vector<Block>& blocks() const { return blocks_; }

private:
    std::vector<std::int64_t> workOfAllHomes(gpu::Stream& stream, gpu::DeviceSpan<const int> pillars, int places);
    void drawBorders(gpu::Stream& stream);
    gpu::DeviceSpan<Arrival> listLeaving(gpu::Stream& stream, const Needs& needs, Route& route);
    Arrivals settle(gpu::Stream& stream, const Block& block, std::size_t atoms);

    comm::Transfer& transfer_;
    const Atoms& home_;
    ColumnGrid columns_;
    Int3 split_;
    int onlyRegion_, items_;
    std::vector<std::int64_t> burdens_;  // of each region's rank; until the first run(), only of this one
    std::vector<Block> blocks_;
    std::vector<int> pillars_;  // of each column
    gpu::DeviceBuffer<int> workOfAtom_, bins_, pillarOfColumn_, counts_, places_, needStarts_, tally_;
    gpu::Scan scan_;
    gpu::PinnedBuffer<int> listStarts_;
    gpu::DeviceBuffer<Need> needs_;
    gpu::DeviceBuffer<Arrival> leaving_, arrivals_;
};

}  // namespace wavemd::md
