#include "md/forces/pme/any_order_device.hpp"

namespace wavemd::md {
namespace {

struct SpreadAtomsBody {
    using Arguments = SpreadAtoms;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        const MeshAtom atom = meshAtom(a.mesh, meshReciprocal(a.mesh), item / a.itemsPerSlot);
        if (atom.weight == 0) return;
        forEachPoint(item, a, atom, [&](int point, const Vec3<Knot>& at) {
            gpu::atomicAdd(a.mesh.density[point], shareAt(at, atom.weight, a.mesh));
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
        forEachPoint(item, a, atom,
                     [&](int point, const Vec3<Knot>& at) { gradient += slopesAt(at) * a.mesh.potential[point]; });
        addForce(a.mesh.atoms.forces, slot, meshForce(a.mesh, reciprocal, atom, gradient));
    }
};

const gpu::Registration<SpreadAtomsBody> spreadAtoms("pme.spread.any-order");
const gpu::Registration<GatherAtomsBody> gatherAtoms("pme.gather.any-order");

}  // namespace
}  // namespace wavemd::md
