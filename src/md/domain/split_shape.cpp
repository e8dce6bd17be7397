#include "md/domain/split_shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.hpp"

namespace wavemd::md {
namespace {

bool fits(const Int3& split, const ColumnGrid& grid) {
    return split.x <= grid.counts.x && split.y <= grid.counts.y && split.z <= grid.counts.z;
}

/// The share of the box in the largest region, with something for the volumes whose atoms and grid points travel.
/// A list reaches one way along y. Only along z do borders keep to whole layers of cells.
double costOf(const Int3& split, const ColumnGrid& grid, const Reach& reach) {
    constexpr double forHalo = 0.15, forMesh = 0.25;
    const Double3 own{1. / split.x, 1. / split.y, std::ceil(1. * grid.counts.z / split.z) / grid.counts.z};
    Double3 held;
    Double3 piece;
    for (int axis = 0; axis < 3; ++axis) {
        held[axis] = std::fmin(1, own[axis] + (axis == 1 ? 1 : 2) * reach.ofList / reach.box[axis][axis]);
        piece[axis] = std::fmin(1, own[axis] + 2 * reach.ofMesh / reach.box[axis][axis]);
    }
    piece.x -= 1. / (split.x * split.y * split.z);  // the planes of its own slab stay
    const auto volume = [](const Double3& sides) { return sides.x * sides.y * sides.z; };
    return volume(own) + forHalo * (volume(held) - volume(own)) + (reach.ofMesh > 0 ? forMesh * volume(piece) : 0);
}

std::optional<Int3> cheapestSplit(int regions, const ColumnGrid& grid, const Reach& reach) {
    std::optional<Int3> best;
    for (int y = std::min(regions, grid.counts.y); y >= 1; --y) {
        for (int x = 1; regions % y == 0 && x <= std::min(regions / y, grid.counts.x); ++x) {
            const Int3 split{x, y, regions / y / x};
            if (regions / y % x != 0 || !fits(split, grid)) continue;
            if (!best || costOf(split, grid, reach) < costOf(*best, grid, reach)) best = split;
        }
    }
    return best;
}

}  // namespace

bool canSplit(int regions, const Int3& wish, const ColumnGrid& grid) {
    return wish != Int3{} ? fits(wish, grid)
                          : cheapestSplit(regions, grid, {diagonalMatrix(Double3{1, 1, 1})}).has_value();
}

Int3 chooseSplit(int regions, const Int3& wish, const ColumnGrid& grid, const Reach& reach) {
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
    if (const std::optional<Int3> split = cheapestSplit(regions, grid, reach)) return *split;
    int fewer = regions;
    while (!cheapestSplit(--fewer, grid, reach)) {
    }
    throw Error(fmt::format("This box cannot be split into {} domains: it takes at most {} x {} x {}. {} ranks fit.",
                            regions, most.x, most.y, most.z, fewer));
}

}  // namespace wavemd::md
