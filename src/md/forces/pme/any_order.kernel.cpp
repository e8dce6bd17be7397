#include "md/forces/pme/mesh_device.hpp"

// Spreading and gathering with splines of any order, straight on the grid.
namespace wavemd::md {
namespace {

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

struct SpreadAtomsBody {
    using Arguments = SpreadAtoms;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        const MeshAtom atom = meshAtom(a.mesh, meshReciprocal(a.mesh), item / a.itemsPerSlot);
        if (atom.weight == 0) return;
        forEachPoint(item, a, atom, [&](int point, const Vec3<Knot>& at) {
            const float inRow = atom.weight * a.mesh.toFixed * at.x.weight * at.z.weight;
            gpu::atomicAdd(a.mesh.density[point], roundedProduct(inRow, at.y.weight));
        });
    }
};

struct GatherAtomsBody {
    using Arguments = GatherAtoms;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        const int slot = item / a.itemsPerSlot;
        const Mat3<float> reciprocal = meshReciprocal(a.mesh);
        const MeshAtom atom = meshAtom(a.mesh, reciprocal, slot);
        if (atom.weight == 0) return;
        Float3 gradient;
        forEachPoint(item, a, atom, [&](int point, const Vec3<Knot>& at) {
            gradient += Float3{at.x.slope * at.z.weight * at.y.weight, at.x.weight * at.z.weight * at.y.slope,
                               at.x.weight * at.z.slope * at.y.weight} *
                        a.mesh.potential[point];
        });
        addForce(a.mesh.atoms.forces, slot, meshForce(a.mesh, reciprocal, atom, gradient));
    }
};

const gpu::Registration<SpreadAtomsBody> spreadAtoms("pme.spread.any-order");
const gpu::Registration<GatherAtomsBody> gatherAtoms("pme.gather.any-order");

}  // namespace
}  // namespace wavemd::md
