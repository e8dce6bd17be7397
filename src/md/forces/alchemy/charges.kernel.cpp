#include "md/forces/alchemy/charge_kernels.hpp"
#include "md/forces/pme/any_order_device.hpp"

namespace wavemd::md {
namespace {

/// Calls use(charge, slot), unless another rank has the atom.
template <class Use>
WAVEMD_DEVICE void withChargeOf(int item, const PerturbedCharges& a, const Use& use) {
    if (item >= static_cast<int>(a.items())) return;
    const ChangingCharge charge = a.charges[item / a.itemsPerSlot];
    const int slot = a.mesh.atoms.slotOfAtom[charge.atom];
    if (a.mesh.atoms.atomOfSlot[slot] == charge.atom) use(charge, slot);
}

struct SpreadChargesBody {
    using Arguments = SpreadCharges;
    static constexpr bool startsEarly = true;
    static constexpr int blockSize = 64;

    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        const float lambda = a.mesh.atoms.lambdas[0][Lambda::coulomb];
        withChargeOf(item, a, [&](const ChangingCharge& charge, int slot) {
            const MeshAtom atom = meshAtom(a.mesh, meshReciprocal(a.mesh), a.mesh.atoms.xq[slot]);
            forEachPoint(item, a, atom, [&](int point, const Vec3<Knot>& at) {
                gpu::atomicAdd(a.mesh.density[point], shareAt(at, charge.inA + lambda * charge.change, a.mesh));
                if (!a.densityOfChanges.empty())
                    gpu::atomicAdd(a.densityOfChanges[point], shareAt(at, charge.change, a.mesh));
            });
        });
    }
};

/// dH/dlambda = sum dq phi + (1 - 2 lambda) E(dq), where phi is the potential of the present charges.
struct GatherChargesBody {
    using Arguments = GatherCharges;
    static constexpr bool startsEarly = true;
    static constexpr int blockSize = 64;
    static constexpr int sumCount = 1;

    static WAVEMD_DEVICE void run(int item, const Arguments& a, std::array<float, sumCount>& slope) {
        const float lambda = a.mesh.atoms.lambdas[0][Lambda::coulomb];
        const float weightOfChanges = lambda * (1 - lambda);
        withChargeOf(item, a, [&](const ChangingCharge& charge, int slot) {
            const Mat3<float> reciprocal = meshReciprocal(a.mesh);
            const MeshAtom atom = meshAtom(a.mesh, reciprocal, withW(positionAt(a.mesh.atoms, slot), 1.F));
            Float3 gradient;
            float potential = 0;
            forEachPoint(item, a, atom, [&](int point, const Vec3<Knot>& at) {
                const float present = a.mesh.potential[point];
                const float ofChanges = a.potentialOfChanges.empty() ? 0 : a.potentialOfChanges[point];
                gradient += slopesAt(at) * ((charge.inA + lambda * charge.change) * present +
                                            weightOfChanges * charge.change * ofChanges);
                potential += at.x.weight * at.y.weight * at.z.weight * present;
            });
            addForce(a.mesh.atoms.forces, slot, meshForce(a.mesh, reciprocal, atom, gradient));
            if (!a.totalsOfChanges.empty()) slope[0] = charge.change * potential;
        });
        if (item >= static_cast<int>(a.totalsOfChanges.size())) return;
        const double total = a.totalsOfChanges[item].value();
        a.totalsOfChanges[item] = {};
        gpu::addTo(a.mesh.atoms.totals[item], weightOfChanges * total);
        if (item < energyTermCount) gpu::addTo(sumAt(a, 0), (1 - 2 * lambda) * total);
    }

    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int /*k*/) {
        return a.mesh.atoms.totals[TotalIndex::linearSlope(Lambda::coulomb)];
    }
};

const gpu::Registration<SpreadChargesBody> spreadCharges("alchemy.spread");
const gpu::Registration<GatherChargesBody> gatherCharges("alchemy.gather");

}  // namespace
}  // namespace wavemd::md
