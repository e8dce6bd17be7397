#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "md/domain/kernels.hpp"

// A region is a pillar of the sort's columns, between two heights. Its rank lists the pairs of the clusters there, by
// the very rule that one device uses for each cluster. So each pair stands once, whatever the size of the regions and
// the box.
namespace wavemd::md {

/// The cells of a region lie from `low` up to, but not including, `high`.
struct Block {
    Int3 low, high;
    int pillar;
};

/// For each column, the regions that need some of its atoms, in their order.
struct Needs {
    std::vector<int> starts;
    std::vector<Need> all;
};

/// Borders that give each region about the same work.
class Partition {
public:
    /// Cuts the box along x, and each part along y. A border may step aside by one column, to meet its aim. `burdens`
    /// are the other work of each region's rank.
    Partition(const ColumnGrid& grid, const Int3& split, std::span<const std::int64_t> workOfColumn,
              std::span<const std::int64_t> burdens);
    /// Cuts the pillars along z. `work` is for each bin of each pillar.
    void cutPillars(std::span<const std::int64_t> work);

    const std::vector<int>& pillarOfColumn() const { return pillarOfColumn_; }
    /// In ascending x, like the slabs of the mesh.
    const std::vector<Block>& blocks() const { return blocks_; }

private:
    ColumnGrid grid_;
    int layers_;
    std::vector<std::int64_t> burdens_;
    std::vector<int> pillarOfColumn_;
    std::vector<Block> blocks_;
};

/// For pair lists of this radius.
Needs needsOf(std::span<const Block> blocks, const ColumnGrid& grid, const Box<double>& box, double radius);

}  // namespace wavemd::md
