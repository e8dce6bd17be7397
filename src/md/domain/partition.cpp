#include "md/domain/partition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace wavemd::md {
namespace {

using Work = std::span<const std::int64_t>;

std::int64_t sumOf(Work work) { return std::reduce(work.begin(), work.end()); }

/// Borders between cells, from 0 to their number, that give each part at least `fewest` and about the same work. The
/// parts share out `burdens` in order, and have that much to begin with.
std::vector<int> bordersOf(Work work, Work burdens, int parts, int fewest = 1) {
    std::vector<std::int64_t> before(work.size() + 1);
    std::partial_sum(work.begin(), work.end(), before.begin() + 1);
    const int cells = static_cast<int>(work.size());
    const std::size_t regionsInPart = burdens.size() / parts;
    std::vector<int> borders{0};
    for (int left = parts; left > 1; --left, burdens = burdens.subspan(regionsInPart)) {
        const std::int64_t done = before[borders.back()];
        const std::int64_t aim =
            done + (before.back() - done + sumOf(burdens)) / left - sumOf(burdens.first(regionsInPart));
        int border = static_cast<int>(std::lower_bound(before.begin(), before.end() - 1, aim) - before.begin());
        if (border > 0 && aim - before[border - 1] < before[border] - aim) --border;
        borders.push_back(std::clamp(border, borders.back() + fewest, cells - fewest * (left - 1)));
    }
    borders.push_back(cells);
    return borders;
}

/// Shares out columns in their order along an axis.
std::vector<std::vector<Int2>> cutAlong(int axis, std::vector<Int2> columns, const ColumnGrid& grid, Work workOfColumn,
                                        Work burdens, int parts, int fewest) {
    std::ranges::stable_sort(columns, {}, axis == 0 ? &Int2::x : &Int2::y);
    std::vector<std::int64_t> work(columns.size());
    std::ranges::transform(columns, work.begin(),
                           [&](const Int2& at) { return workOfColumn[grid.column(at.x, at.y)]; });
    const std::vector<int> borders = bordersOf(work, burdens, parts, fewest);
    std::vector<std::vector<Int2>> shares(parts);
    for (int part = 0; part < parts; ++part)
        shares[part].assign(columns.begin() + borders[part], columns.begin() + borders[part + 1]);
    return shares;
}

int floorOf(double value) { return static_cast<int>(std::floor(value)); }

/// Calls visit(column, lowest bin, highest bin) for all that a SearchWindow of any cluster in the block may reach.
template <class Visit>
void forEachReached(const Block& block, int layer, const ColumnGrid& grid, const Tensor& box, double radius,
                    const Visit& visit) {
    const Int3& counts = grid.counts;
    const Double3 width{box.x.x / counts.x, box.y.y / counts.y, std::max(box.z.z / counts.z, radius / counts.z / 1e3)};
    const Double3 low = scaled(block.low.as<double>(), width) - box.z * layer;
    const Double3 high = scaled(block.high.as<double>(), width) - box.z * layer;
    if (high.z + radius < 0 || low.z - radius >= counts.z * width.z) return;
    const auto gap2 = [&](int axis, int cell, double shift) {
        const double start = cell * width[axis] + shift;
        return std::pow(std::max({0., start - high[axis], low[axis] - start - width[axis]}), 2);
    };
    for (int y = layer == 0 ? block.low.y : floorOf((low.y - radius) / width.y); y * width.y <= high.y + radius; ++y) {
        const int image = floorOf(1. * y / counts.y);
        const double skew = image * box.y.x;
        for (int x = floorOf((low.x - skew - radius) / width.x); x * width.x + skew <= high.x + radius; ++x) {
            const double reach2 = radius * radius - gap2(0, x, skew) - gap2(1, y, 0);
            if (reach2 < 0) continue;
            const int lowest = floorOf((low.z - std::sqrt(reach2)) / width.z);
            const int highest = floorOf((high.z + std::sqrt(reach2)) / width.z);
            if (highest >= 0 && lowest < counts.z)
                visit(grid.column(x - floorOf(1. * x / counts.x) * counts.x, y - image * counts.y), lowest, highest);
        }
    }
}

}  // namespace

Partition::Partition(const ColumnGrid& grid, const Int3& split, Work workOfColumn, Work burdens)
    : grid_(grid), layers_(split.z), burdens_(burdens.begin(), burdens.end()), pillarOfColumn_(grid.columnCount()) {
    std::vector<Int2> all(pillarOfColumn_.size());
    for (int k = 0; k < grid.columnCount(); ++k) all[k] = {k / grid.counts.y, k % grid.counts.y};
    for (const std::vector<Int2>& stripe : cutAlong(0, all, grid, workOfColumn, burdens, split.x, split.y)) {
        const Work ofStripe = burdens.subspan(blocks_.size() * split.z, burdens.size() / split.x);
        for (const std::vector<Int2>& pillar : cutAlong(1, stripe, grid, workOfColumn, ofStripe, split.y, 1)) {
            const int number = static_cast<int>(blocks_.size());
            const auto [left, right] = std::ranges::minmax(pillar, {}, &Int2::x);
            blocks_.push_back(
                {{left.x, pillar.front().y, 0}, {right.x + 1, pillar.back().y + 1, grid.counts.z}, number});
            for (const Int2& at : pillar) pillarOfColumn_[grid.column(at.x, at.y)] = number;
        }
    }
}

void Partition::cutPillars(Work work) {
    const std::size_t bins = grid_.counts.z;
    const std::vector<Block> pillars = std::exchange(blocks_, {});
    for (const Block& pillar : pillars) {
        const std::vector<int> borders = bordersOf(work.subspan(pillar.pillar * bins, bins),
                                                   Work(burdens_).subspan(blocks_.size(), layers_), layers_);
        for (int part = 0; part < layers_; ++part) {
            Block& block = blocks_.emplace_back(pillar);
            block.low.z = borders[part];
            block.high.z = borders[part + 1];
        }
    }
}

Needs needsOf(std::span<const Block> blocks, const ColumnGrid& grid, const Box<double>& box, double radius) {
    constexpr double forRounding = 1.002;
    const int layers = box.periodicAxes() == 3 ? Image::reachZ : 0;
    std::vector<std::pair<int, Need>> found;
    Needs needs{.starts = std::vector<int>(grid.columnCount() + 1)};
    for (int region = 0; region < std::ssize(blocks); ++region) {
        for (int layer = -layers; layer <= layers; ++layer) {
            forEachReached(blocks[region], layer, grid, box.vectors, radius * forRounding,
                           [&](int column, int low, int high) {
                               found.push_back({column, {region, low, high}});
                               ++needs.starts[column + 1];
                           });
        }
    }
    std::partial_sum(needs.starts.begin(), needs.starts.end(), needs.starts.begin());
    std::vector<int> next = needs.starts;
    needs.all.resize(found.size());
    for (const auto& [column, need] : found) needs.all[next[column]++] = need;
    return needs;
}

}  // namespace wavemd::md
