#include "gpu/kernel.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/update/integration/kernels.hpp"

namespace wavemd::md {
namespace {

struct FindSlotsBody {
    using Arguments = FindSlots;

    static WAVEMD_DEVICE void run(int place, const FindSlots& a) {
        const int atom = a.places.atoms[place];
        const int slot = atom < 0 ? -1 : a.atoms.slotOfAtom[atom];
        a.places.slots[place] = slot;
        if (atom >= 0) a.places.origins[place] = withW(positionAt(a.atoms, slot), a.leewayOfAtom[atom]);
    }
};

struct GatherVelocitiesBody {
    using Arguments = GatherVelocities;

    static WAVEMD_DEVICE void run(int place, const GatherVelocities& a) {
        const int atom = a.places.atoms[place];
        if (atom >= 0) a.to[atom] = a.places.velocities[place].xyz();
    }
};

struct ScatterVelocitiesBody {
    using Arguments = ScatterVelocities;

    static WAVEMD_DEVICE void run(int place, const ScatterVelocities& a) {
        Float4& velocity = a.places.velocities[place];
        if (velocity.w > 0)
            velocity =
                withW(a.places.traits[place].withoutFrozen(a.from[a.places.atoms[place]] * a.factor), velocity.w);
    }
};

struct KeepPositionsBody {
    using Arguments = KeepPositions;

    static WAVEMD_DEVICE void run(int place, const KeepPositions& a) {
        const int slot = a.places.slots[place];
        if (slot < 0) return;
        if (a.back) {
            a.atoms.xq[slot] = withW(a.kept[place], a.atoms.xq[slot].w);
        } else {
            a.kept[place] = positionAt(a.atoms, slot);
        }
    }
};

struct FollowCouplingBody {
    using Arguments = FollowCoupling;

    static WAVEMD_DEVICE void run(int place, const FollowCoupling& a) {
        const int slot = a.places.slots[place];
        if (slot < 0) return;
        const AtomTraits traits = a.places.traits[place];
        const Float4 xq = a.atoms.xq[slot];
        const Float4 velocity = a.places.velocities[place];
        const CouplingView& coupling = a.coupling;
        const BulkMotion<float> motion =
            traits.motionGroup < coupling.motions.size() ? coupling.motions[traits.motionGroup] : BulkMotion<float>{};
        Float3 x = xq.xyz();
        Float3 v = velocity.xyz();
        followCoupling(x, v, traits, a.plan, coupling.state[0], coupling.baths[traits.bath], motion, a.motionPeriod);
        if (a.plan.scalesBox || a.plan.correctsPositions) a.atoms.xq[slot] = withW(x, xq.w);
        if (velocity.w > 0) a.places.velocities[place] = withW(v, velocity.w);
    }
};

const gpu::Registration<FindSlotsBody> findSlots("update.slots");
const gpu::Registration<GatherVelocitiesBody> gatherVelocities("update.velocities");
const gpu::Registration<ScatterVelocitiesBody> scatterVelocities("update.exchange");
const gpu::Registration<KeepPositionsBody> keepPositions("update.keep");
const gpu::Registration<FollowCouplingBody> followCouplingKernel("coupling.atoms");

}  // namespace
}  // namespace wavemd::md
