#include "md/atoms/atom_order.hpp"

#include "md/atoms/atoms_device.hpp"

namespace wavemd::md {
namespace {

struct ScatterPositionsBody {
    using Arguments = ScatterPositions;
    static WAVEMD_DEVICE void run(int atom, const Arguments& a) {
        Float4& xq = a.atoms.xq[a.atoms.slotOfAtom[atom]];
        xq = withW(a.positions[atom], xq.w);
    }
};

struct GatherPositionsBody {
    using Arguments = GatherPositions;
    static WAVEMD_DEVICE void run(int atom, const Arguments& a) {
        a.positions[atom] = positionAt(a.atoms, a.atoms.slotOfAtom[atom]);
    }
};

struct GatherForcesBody {
    using Arguments = GatherForces;
    static WAVEMD_DEVICE void run(int atom, const Arguments& a) {
        a.forces[atom] = readForce(a.atoms.forces, a.atoms.slotOfAtom[atom]);
    }
};

const gpu::Registration<ScatterPositionsBody> scatterPositions("atoms.scatter-positions");
const gpu::Registration<GatherPositionsBody> gatherPositions("atoms.gather-positions");
const gpu::Registration<GatherForcesBody> gatherForces("atoms.gather-forces");

}  // namespace
}  // namespace wavemd::md
