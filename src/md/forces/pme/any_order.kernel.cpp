#include "md/forces/pme/mesh_device.hpp"

// Spreading and gathering with splines of any order, straight on the grid.
namespace wavemd::md {
namespace {

WAVEMD_DEVICE auto splinesOfOrder(const MeshAtom& atom, int order) {
    return Vec3<Spline<float, highestPmeOrder>>{splineOfOrder(order, atom.fraction.x),
                                                splineOfOrder(order, atom.fraction.y),
                                                splineOfOrder(order, atom.fraction.z)};
}

struct SpreadAtomsBody {
    using Arguments = SpreadAtoms;
    static WAVEMD_DEVICE void run(int slot, const Arguments& a) {
        const MeshAtom atom = meshAtom(a.mesh, meshReciprocal(a.mesh), slot);
        if (atom.weight != 0) spreadOnGrid(a.mesh, atom, a.mesh.order, splinesOfOrder(atom, a.mesh.order));
    }
};

struct GatherAtomsBody {
    using Arguments = GatherAtoms;
    static WAVEMD_DEVICE void run(int slot, const Arguments& a) {
        const Mat3<float> reciprocal = meshReciprocal(a.mesh);
        const MeshAtom atom = meshAtom(a.mesh, reciprocal, slot);
        if (atom.weight == 0) return;
        const Float3 gradient = gradientOnGrid(a.mesh, atom, a.mesh.order, splinesOfOrder(atom, a.mesh.order));
        addForce(a.mesh.atoms.forces, slot, meshForce(a.mesh, reciprocal, atom, gradient));
    }
};

const gpu::Registration<SpreadAtomsBody> spreadAtoms("pme.spread.any-order");
const gpu::Registration<GatherAtomsBody> gatherAtoms("pme.gather.any-order");

}  // namespace
}  // namespace wavemd::md
