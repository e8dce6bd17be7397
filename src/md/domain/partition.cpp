#include "md/domain/partition.hpp"
#include "md/atoms/slots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/error.hpp"

namespace wavemd::md {
namespace {

bool fits(const Int3& split, const ColumnGrid& grid) {
    return split.x <= grid.counts.x && split.y <= grid.counts.y && split.z <= grid.counts.z;
}

/// The cells of the largest region, with a share for those that it only reads. A list reaches one way along y.
double costOf(const Int3& split, const ColumnGrid& grid, const Tensor& box, double radius) {
    constexpr double shareOfHalo = 0.15;
    double own = 1;
    double held = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const double cells = grid.counts[axis];
        const double width = std::ceil(cells / split[axis]);
        own *= width;
        held *= std::fmin(cells, width + (axis == 1 ? 1 : 2) * std::ceil(radius * cells / box[axis][axis]));
    }
    return own + shareOfHalo * (held - own);
}

std::optional<Int3> cheapestSplit(int regions, const ColumnGrid& grid, const Tensor& box, double radius) {
    std::optional<Int3> best;
    for (int y = std::min(regions, grid.counts.y); y >= 1; --y) {
        for (int x = 1; regions % y == 0 && x <= std::min(regions / y, grid.counts.x); ++x) {
            const Int3 split{x, y, regions / y / x};
            if (regions / y % x != 0 || !fits(split, grid)) continue;
            if (!best || costOf(split, grid, box, radius) < costOf(*best, grid, box, radius)) best = split;
        }
    }
    return best;
}

/// Borders between cells, from 0 to their number, that give each part at least one and about the same work.
std::vector<int> bordersOf(std::span<const std::int64_t> work, int parts) {
    std::vector<std::int64_t> before(work.size() + 1);
    std::partial_sum(work.begin(), work.end(), before.begin() + 1);
    const int cells = static_cast<int>(work.size());
    std::vector<int> borders{0};
    for (int part = 1; part < parts; ++part) {
        const std::int64_t left = parts - part + 1;
        const std::int64_t aim = before[borders.back()] + (before.back() - before[borders.back()]) / left;
        int border = static_cast<int>(std::ranges::lower_bound(before, aim) - before.begin());
        if (border > 0 && aim - before[border - 1] < before[border] - aim) --border;
        borders.push_back(std::clamp(border, borders.back() + 1, cells - (parts - part)));
    }
    borders.push_back(cells);
    return borders;
}

int floorOf(double value) { return static_cast<int>(std::floor(value)); }

}  // namespace

bool canSplit(int regions, const Int3& wish, const ColumnGrid& grid) {
    return wish != Int3{} ? fits(wish, grid)
                          : cheapestSplit(regions, grid, diagonalMatrix(Double3{1, 1, 1}), 0).has_value();
}

Int3 chooseSplit(int regions, const Int3& wish, const ColumnGrid& grid, const Tensor& box, double radius) {
    const Int3& most = grid.counts;
    if (wish != Int3{}) {
        if (std::min({wish.x, wish.y, wish.z}) < 1 || 1. * wish.x * wish.y * wish.z != regions)
            throw Error(fmt::format("-dd {} {} {} does not make the {} domains that the ranks and -npme leave.", wish.x,
                                    wish.y, wish.z, regions));
        if (!fits(wish, grid))
            throw Error(fmt::format("-dd {} {} {} is too fine for this box, which takes at most {} {} {}.", wish.x,
                                    wish.y, wish.z, most.x, most.y, most.z));
        return wish;
    }
    if (const std::optional<Int3> split = cheapestSplit(regions, grid, box, radius)) return *split;
    int fewer = regions;
    while (!cheapestSplit(--fewer, grid, box, radius)) {
    }
    throw Error(fmt::format("This box cannot be split into {} domains: it takes at most {} x {} x {}. {} ranks fit.",
                            regions, most.x, most.y, most.z, fewer));
}

Partition::Partition(const ColumnGrid& grid, const Int3& split, std::span<const Traveller> atoms,
                     const std::function<int(int atom)>& workOf, const Sum& sum)
    : grid_(grid), blocks_{{{}, grid.counts}} {
    struct Counted {
        Int3 cell;
        int work, block;
    };
    std::vector<Counted> counted;
    counted.reserve(atoms.size());
    for (const Traveller& each : atoms) counted.push_back({grid.cellOf(each.bin), workOf(each.atom), 0});
    for (const int axis : {1, 0, 2}) {
        if (split[axis] == 1) continue;
        const std::size_t cells = grid.counts[axis];
        std::vector<std::int64_t> work(blocks_.size() * cells);
        for (const Counted& each : counted) work[each.block * cells + each.cell[axis]] += each.work;
        sum(work);
        std::vector<Block> finer;
        std::vector<int> finerAt(work.size());
        for (std::size_t block = 0; block < blocks_.size(); ++block) {
            const std::vector<int> borders = bordersOf(std::span(work).subspan(block * cells, cells), split[axis]);
            for (int part = 0; part < split[axis]; ++part) {
                std::fill_n(&finerAt[block * cells + borders[part]], borders[part + 1] - borders[part],
                            static_cast<int>(finer.size()));
                Block& piece = finer.emplace_back(blocks_[block]);
                piece.low[axis] = borders[part];
                piece.high[axis] = borders[part + 1];
            }
        }
        for (Counted& each : counted) each.block = finerAt[each.block * cells + each.cell[axis]];
        blocks_ = std::move(finer);
    }
}

/// All that a SearchWindow of any cluster in the block may reach.
void Partition::addNeeds(int region, int layer, const Box<double>& box, double radius,
                         std::vector<std::vector<Need>>& ofColumn) const {
    const Block& block = blocks_[region];
    const Int3& counts = grid_.counts;
    const Tensor& vectors = box.vectors;
    const Double3 width{vectors.x.x / counts.x, vectors.y.y / counts.y,
                        std::max(vectors.z.z / counts.z, radius / counts.z / 1e3)};
    const Double3 low = scaled(block.low.as<double>(), width) - vectors.z * layer;
    const Double3 high = scaled(block.high.as<double>(), width) - vectors.z * layer;
    const auto gap = [&](int axis, int cell, double shift) {
        return std::max({0., cell * width[axis] + shift - high[axis], low[axis] - (cell + 1) * width[axis] - shift});
    };
    for (int y = layer == 0 ? block.low.y : floorOf((low.y - radius) / width.y); y * width.y <= high.y + radius; ++y) {
        const int image = floorOf(1. * y / counts.y);
        const double skew = image * vectors.y.x;
        for (int x = floorOf((low.x - skew - radius) / width.x); x * width.x + skew <= high.x + radius; ++x) {
            const double reach2 = radius * radius - std::pow(gap(0, x, skew), 2) - std::pow(gap(1, y, 0), 2);
            if (reach2 < 0) continue;
            const Need need{region, floorOf((low.z - std::sqrt(reach2)) / width.z),
                            floorOf((high.z + std::sqrt(reach2)) / width.z)};
            if (need.high < 0 || need.low >= counts.z) continue;
            ofColumn[grid_.column(x - floorOf(1. * x / counts.x) * counts.x, y - image * counts.y)].push_back(need);
        }
    }
}

std::vector<std::vector<Traveller>> Partition::destinations(std::span<const Traveller> atoms, const Box<double>& box,
                                                            double radius) const {
    constexpr double forRounding = 1.002;
    std::vector<std::vector<Need>> ofColumn(grid_.columnCount());
    const int layers = box.periodicAxes() == 3 ? Image::reachZ : 0;
    for (int region = 0; region < std::ssize(blocks_); ++region) {
        for (int layer = -layers; layer <= layers; ++layer)
            addNeeds(region, layer, box, radius * forRounding, ofColumn);
    }
    std::vector<std::vector<Traveller>> lists(blocks_.size());
    for (const Traveller& each : atoms) {
        const int z = each.bin % grid_.counts.z;
        int served = -1;
        for (const Need& need : ofColumn[each.bin / grid_.counts.z]) {
            if (need.region == served || z < need.low || z > need.high) continue;
            served = need.region;
            lists[served].push_back(each);
        }
    }
    return lists;
}

int Partition::settle(const Block& block, std::vector<Arrival>& arrivals) const {
    std::vector<Int3> storeys(grid_.columnCount());  // a column's atoms under the block, in it, and all others
    for (Arrival& each : arrivals) {
        const Int3 cell = grid_.cellOf(each.bin);
        each.resides = block.holds(cell) ? 1 : 0;
        const bool under = cell.z < block.low.z && block.holds({cell.x, cell.y, block.low.z});
        ++storeys[grid_.column(cell.x, cell.y)][under ? 0 : 2 - each.resides];
    }
    int clusters = 0;
    for (int column = 0; column < grid_.columnCount(); ++column) {
        const Int3& atoms = storeys[column];
        for (int storey = 0; storey < 3; ++storey) {
            const int filled = (atoms[storey] + clusterSize - 1) / clusterSize;
            clusters += filled;
            if (storey == 2) continue;
            const Arrival filler{-1, grid_.bin(column, (storey == 0 ? block.low.z : block.high.z) - 1), 0, 0};
            arrivals.insert(arrivals.end(), filled * clusterSize - atoms[storey], filler);
        }
    }
    return clusters;
}

}  // namespace wavemd::md
