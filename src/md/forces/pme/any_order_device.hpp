#pragma once

#include "md/forces/pme/mesh_device.hpp"

// Stencils of any order, straight on the grid.
namespace wavemd::md {

/// A spline at one of its points.
struct Knot {
    float weight, slope;
};

/// Calls visit(index in the grid, knots) for the points of the item's layers along z. No array is indexed by a
/// variable, which would put it in memory.
template <class Visit>
WAVEMD_DEVICE void forEachPoint(int item, const OnWholeGrid& a, const MeshAtom& atom, const Visit& visit) {
    const int order = a.mesh.order;
    const auto knotAt = [](const Spline<float, highestPmeOrder>& spline, int point) {
        Knot knot{};
        WAVEMD_UNROLL
        for (int k = 0; k < highestPmeOrder; ++k) {
            if (k == point) knot = {spline.weights[k], spline.slopes[k]};
        }
        return knot;
    };
    const Vec3<Spline<float, highestPmeOrder>> splines{splineOfOrder(order, atom.fraction.x),
                                                       splineOfOrder(order, atom.fraction.y),
                                                       splineOfOrder(order, atom.fraction.z)};
    WAVEMD_NO_UNROLL
    for (int z = item % a.itemsPerSlot; z < order; z += a.itemsPerSlot) {
        const Knot alongZ = knotAt(splines.z, z);
        WAVEMD_NO_UNROLL
        for (int x = 0; x < order; ++x) {
            const Knot alongX = knotAt(splines.x, x);
            WAVEMD_UNROLL
            for (int y = 0; y < highestPmeOrder; ++y) {
                if (y >= order) break;
                const Knot alongY{splines.y.weights[y], splines.y.slopes[y]};
                visit(gridIndex(a.mesh, atom, x, y, z), Vec3<Knot>{alongX, alongY, alongZ});
            }
        }
    }
}

/// One point's share of `weight`, in the units of the density.
WAVEMD_DEVICE int shareAt(const Vec3<Knot>& at, float weight, const MeshView& mesh) {
    return roundedProduct(weight * mesh.toFixed * at.x.weight * at.z.weight, at.y.weight);
}

/// The gradient of a point's weight, per cell.
WAVEMD_DEVICE Float3 slopesAt(const Vec3<Knot>& at) {
    return {at.x.slope * at.z.weight * at.y.weight, at.x.weight * at.z.weight * at.y.slope,
            at.x.weight * at.z.slope * at.y.weight};
}

}  // namespace wavemd::md
