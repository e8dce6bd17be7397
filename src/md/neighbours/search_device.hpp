#pragma once

#include "md/atoms/atoms_device.hpp"
#include "md/neighbours/pair_list.hpp"

namespace wavemd::md {

/// Consecutive clusters of one column, in one periodic image.
struct ClusterRun {
    int first, count, image;
};

/// The columns that may hold partners of one cluster, in the layer of images that lies `layer` times c away.
/// Columns are numbered without wrapping, so a number beyond the grid names an image. Of two columns, only one has
/// the other in its window, which puts each pair in the list once.
class SearchWindow {
public:
    WAVEMD_DEVICE SearchWindow(const SearchPairs& search, int cluster, int layer)
        : clusters_(search.clusters), box_(search.atoms.cell[0].box), cluster_(cluster), layer_(layer) {
        const ColumnGrid& grid = clusters_.grid;
        const int column = clusters_.columnOfCluster[cluster];
        ownX_ = column % grid.counts.x;
        ownY_ = column / grid.counts.x;
        low_ = high_ = positionAt(search.atoms, cluster * clusterSize);
        WAVEMD_UNROLL
        for (int k = 1; k < clusterSize; ++k) {
            const Float3 p = positionAt(search.atoms, cluster * clusterSize + k);
            if (p.x == farAway) continue;
            low_ = {std::fmin(low_.x, p.x), std::fmin(low_.y, p.y), std::fmin(low_.z, p.z)};
            high_ = {std::fmax(high_.x, p.x), std::fmax(high_.y, p.y), std::fmax(high_.z, p.z)};
        }
        low_ -= box_.vectors.z * static_cast<float>(layer);
        high_ -= box_.vectors.z * static_cast<float>(layer);

        constexpr float roundingMargin = 1e-3F;
        radius_ = search.radius * (1 + roundingMargin);
        perLength_ = grid.cellsPerLength(box_);
        firstY_ = layer == 0 ? ownY_ : floorOf((low_.y - radius_) * perLength_.y);
        rows_ = floorOf((high_.y + radius_) * perLength_.y) - firstY_ + 1;
        width_ = floorOf((high_.x - low_.x + 2 * radius_) * perLength_.x) + 2;
        if (layer != 0 && (low_.z - radius_ > box_.vectors.z.z || high_.z + radius_ < 0)) rows_ = 0;
    }

    WAVEMD_DEVICE int columnCount() const { return rows_ * width_; }

    /// The clusters of column k of the window that are near enough. There are none beyond columnCount().
    WAVEMD_DEVICE ClusterRun run(int k) const {
        if (k >= columnCount()) return {};
        const ColumnGrid& grid = clusters_.grid;
        const int y = firstY_ + k / width_;
        const int imageY = floorDivide(y, grid.counts.y);
        const float skew = static_cast<float>(imageY) * box_.vectors.y.x;
        const int x = floorOf((low_.x - skew - radius_) * perLength_.x) + k % width_;
        const int imageX = floorDivide(x, grid.counts.x);
        const int wrappedX = x - imageX * grid.counts.x;
        const int wrappedY = y - imageY * grid.counts.y;

        const bool isOwn = layer_ == 0 && y == ownY_ && x == ownX_;
        const bool isTaken =
            layer_ == 0 ? y > ownY_ || x >= ownX_ : ((wrappedX + wrappedY + ownX_ + ownY_) % 2 == 0) == (layer_ > 0);
        const float gapX = gap(low_.x - skew, high_.x - skew, x, perLength_.x);
        const float gapY = gap(low_.y, high_.y, y, perLength_.y);
        const float reach2 = radius_ * radius_ - gapX * gapX - gapY * gapY;
        if (!isTaken || reach2 <= 0 || std::abs(imageX) > Image::reachX || std::abs(imageY) > Image::reachY) return {};

        const int column = grid.column(wrappedX, wrappedY);
        const auto atomsBefore = [&](float z, int binOffset) {
            const int bin = grid.bin(column, ColumnGrid::cellAt(z * perLength_.z, grid.counts.z) + binOffset);
            return clusters_.atomsBeforeBin[bin] - clusters_.atomsBeforeBin[grid.bin(column, 0)];
        };
        const float reach = std::sqrt(reach2);
        const int base = clusters_.clustersBeforeColumn[column];
        const int first = isOwn ? cluster_ : base + atomsBefore(low_.z - reach, 0) / clusterSize;
        const int end = base + (atomsBefore(high_.z + reach, 1) + clusterSize - 1) / clusterSize;
        return {first, std::max(end - first, 0), Image::index({imageX, imageY, layer_})};
    }

private:
    static WAVEMD_DEVICE int floorOf(float value) { return static_cast<int>(std::floor(value)); }
    static WAVEMD_DEVICE int floorDivide(int a, int b) { return (a < 0 ? a - b + 1 : a) / b; }

    /// The distance from an interval to a cell, along one axis.
    static WAVEMD_DEVICE float gap(float low, float high, int cell, float cellsPerLength) {
        const auto start = static_cast<float>(cell);
        return std::fmax(0.F, std::fmax(start / cellsPerLength - high, low - (start + 1) / cellsPerLength));
    }

    const ClustersView& clusters_;
    Box<float> box_;
    int cluster_, layer_;
    int ownX_, ownY_, firstY_, rows_, width_;
    Float3 low_, high_, perLength_;
    float radius_;
};

/// Which pairs between a cluster and the atom of an entry are excluded or skipped.
WAVEMD_DEVICE PairMask pairMaskOf(const SearchPairs& search, int cluster, ListEntry entry) {
    const int atom = search.atoms.atomOfSlot[entry.slot()];
    unsigned excluded = 0;
    for (int k = search.exclusionStarts[atom]; k < search.exclusionStarts[atom + 1]; ++k) {
        const int slot = search.atoms.slotOfAtom[search.exclusionPartners[k]];
        if (slot / clusterSize == cluster) excluded |= 1U << (slot % clusterSize);
    }
    const bool isOwn = entry.slot() / clusterSize == cluster && entry.image() == Image::central;
    const unsigned skipped = isOwn ? 0xFFU << (entry.slot() % clusterSize) : 0;
    return {static_cast<std::uint8_t>(excluded | skipped), static_cast<std::uint8_t>(skipped)};
}

}  // namespace wavemd::md
