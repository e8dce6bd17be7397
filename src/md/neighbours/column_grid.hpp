#pragma once

#include <algorithm>

#include "md/model/box.hpp"

namespace wavemd::md {

/// The cells that atoms are sorted into: columns along z, about as wide as a cluster, each cut into bins.
/// The counts are fixed for a run, and the cells grow and shrink with the box.
struct ColumnGrid {
    Int3 counts;

    /// For atoms at `density`, in 1/nm^3.
    static ColumnGrid covering(const Tensor& box, int atoms, double density);

    WAVEMD_HOST_DEVICE int columnCount() const { return counts.x * counts.y; }
    WAVEMD_HOST_DEVICE int binCount() const { return columnCount() * counts.z; }
    WAVEMD_HOST_DEVICE int column(int x, int y) const { return y * counts.x + x; }
    WAVEMD_HOST_DEVICE int bin(int column, int z) const { return column * counts.z + z; }

    WAVEMD_HOST_DEVICE Float3 cellsPerLength(const Box<float>& box) const {
        return {static_cast<float>(counts.x) / box.vectors.x.x, static_cast<float>(counts.y) / box.vectors.y.y,
                static_cast<float>(counts.z) / box.vectors.z.z};
    }

    /// Of a position that is wrapped into the box.
    WAVEMD_HOST_DEVICE int binAt(const Float3& position, const Box<float>& box) const {
        const Float3 cells = scaled(position, cellsPerLength(box));
        return bin(column(cellAt(cells.x, counts.x), cellAt(cells.y, counts.y)), cellAt(cells.z, counts.z));
    }

    /// The cell at a distance along an axis, measured in cells. The outermost cells take all that lies beyond.
    static WAVEMD_HOST_DEVICE int cellAt(float cells, int count) {
        return static_cast<int>(std::fmin(std::fmax(cells, 0.F), static_cast<float>(count - 1)));
    }
};

}  // namespace wavemd::md
