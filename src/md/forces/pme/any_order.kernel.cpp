#include "md/forces/pme/mesh_device.hpp"

// Spreading and gathering with splines of any order, straight on the grid.
namespace wavemd::md {
namespace {

WAVEMD_DEVICE auto splinesOfOrder(const MeshAtom& atom, int order) {
    return Vec3<Spline<float, highestPmeOrder>>{splineOfOrder(order, atom.fraction.x),
                                                splineOfOrder(order, atom.fraction.y),
                                                splineOfOrder(order, atom.fraction.z)};
}

WAVEMD_DEVICE Layers layersOf(int item, const OnWholeGrid& a) { return {item % a.itemsPerSlot, a.itemsPerSlot}; }

struct SpreadAtomsBody {
    using Arguments = SpreadAtoms;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        const MeshAtom atom = meshAtom(a.mesh, meshReciprocal(a.mesh), item / a.itemsPerSlot);
        if (atom.weight == 0) return;
        spreadOnGrid(a.mesh, atom, a.mesh.order, splinesOfOrder(atom, a.mesh.order), layersOf(item, a));
    }
};

struct GatherAtomsBody {
    using Arguments = GatherAtoms;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        const int slot = item / a.itemsPerSlot;
        const Mat3<float> reciprocal = meshReciprocal(a.mesh);
        const MeshAtom atom = meshAtom(a.mesh, reciprocal, slot);
        if (atom.weight == 0) return;
        const Float3 gradient =
            gradientOnGrid(a.mesh, atom, a.mesh.order, splinesOfOrder(atom, a.mesh.order), layersOf(item, a));
        addForce(a.mesh.atoms.forces, slot, meshForce(a.mesh, reciprocal, atom, gradient));
    }
};

const gpu::Registration<SpreadAtomsBody> spreadAtoms("pme.spread.any-order");
const gpu::Registration<GatherAtomsBody> gatherAtoms("pme.gather.any-order");

}  // namespace
}  // namespace wavemd::md
