#include "md/bias/host_bias.hpp"

#include "md/atoms/atoms_device.hpp"

namespace wavemd::md {
namespace {

struct FetchAtomsBody {
    using Arguments = FetchAtoms;
    static WAVEMD_DEVICE void run(int item, const FetchAtoms& a) {
        const int slot = a.atoms.slotOfAtom[a.list[item]];
        a.to[item] = a.forces ? readForce(a.atoms.forces, slot) : positionAt(a.atoms, slot);
    }
};

struct AddHostForcesBody {
    using Arguments = AddHostForces;
    static WAVEMD_DEVICE void run(int item, const AddHostForces& a) {
        if (!a.list.empty()) addForce(a.atoms.forces, a.atoms.slotOfAtom[a.list[item]], a.forces[item]);
        if (item > 0 || !a.hasTotals) return;
        static_assert(TotalIndex::energy(EnergyTerm::hostBias) == TotalIndex::virial(0, -1));
        WAVEMD_NO_UNROLL
        for (int k = -1; k < 9; ++k)
            gpu::addTo(a.atoms.totals[TotalIndex::virial(0, k)],
                       k < 0 ? a.totals.energy : a.totals.virial[k / 3][k % 3]);
    }
};

const gpu::Registration<FetchAtomsBody> fetchAtoms("host-bias.fetch");
const gpu::Registration<AddHostForcesBody> addHostForces("host-bias.add");

}  // namespace
}  // namespace wavemd::md
