#pragma once

#include <functional>
#include <span>
#include <vector>

#include "md/neighbours/cluster_sort.hpp"

// A region is a block of the sort's cells. Its rank lists the pairs of the clusters in that block, by the very rule
// that one device uses for each cluster. So each pair stands once, whatever the size of the regions and the box.
namespace wavemd::md {

/// The cells from `low` up to, but not including, `high`.
struct Block {
    Int3 low, high;

    bool holds(const Int3& cell) const {
        return cell.x >= low.x && cell.x < high.x && cell.y >= low.y && cell.y < high.y && cell.z >= low.z &&
               cell.z < high.z;
    }
};

bool canSplit(int regions, const Int3& wish, const ColumnGrid& grid);

/// The numbers of regions along x, y and z. `wish` is -dd, or zeros. Throws an Error that says how many fit.
Int3 chooseSplit(int regions, const Int3& wish, const ColumnGrid& grid, const Tensor& box, double radius);

/// An atom on its way from its home.
struct Traveller {
    int atom, bin;
};

class Partition {
public:
    using Sum = std::function<void(std::span<std::int64_t>)>;

    /// Cuts the box along y, then each part along x, then each of those along z, so that all have about the same work.
    /// `atoms` are those of one home, and `sum` adds up counts over all homes.
    Partition(const ColumnGrid& grid, const Int3& split, std::span<const Traveller> atoms,
              const std::function<int(int atom)>& workOf, const Sum& sum);

    const std::vector<Block>& blocks() const { return blocks_; }

    /// For each region, the atoms that it needs for a pair list of this radius.
    std::vector<std::vector<Traveller>> destinations(std::span<const Traveller> atoms, const Box<double>& box,
                                                     double radius) const;

    /// Marks the residents of a region, and fills its clusters up at its floor and its ceiling. Returns their number.
    int settle(const Block& block, std::vector<Arrival>& arrivals) const;

private:
    /// A region needs the bins of a column from `low` to `high`.
    struct Need {
        int region, low, high;
    };

    void addNeeds(int region, int layer, const Box<double>& box, double radius,
                  std::vector<std::vector<Need>>& ofColumn) const;

    ColumnGrid grid_;
    std::vector<Block> blocks_;
};

}  // namespace wavemd::md
