#include "gpu/kernel.hpp"
#include "pull/stages_device.hpp"

namespace wavemd::pull {
namespace {

template <class Pass>
struct SumAndFinishBody {
    using Arguments = Pass;
    static constexpr int blockSize = 128;
    struct Shared {
        bool last;
    };

    static WAVEMD_DEVICE void addChunk(const gpu::Thread& thread, const Pass& a) {
        const Chunk chunk = a.chunks[thread.wave()];
        const int count = sumCount(a.view.tables.sites[chunk.site].kind);
        const SiteSums<double> sums = sumChunk(a, chunk, thread.lane(), thread.waveSize());
        double own = 0;
        WAVEMD_UNROLL
        for (int sum = 0; sum < mostSiteSums; ++sum) {
            if (sum >= count) continue;
            const double total = thread.waveSum(sums[sum]);
            if (thread.lane() == sum) own = total;
        }
        if (thread.lane() < count) addToSite(a.view, chunk.site, thread.lane(), own);
    }

    /// If true, the sums of all blocks are complete and visible.
    static WAVEMD_DEVICE bool endsLast(const gpu::Thread& thread, const PullView& view, Shared& shared) {
        gpu::fence();
        thread.syncBlock();
        if (thread.inBlock() == 0) {
            shared.last = gpu::atomicAdd(view.arrivals[0], 1) == thread.blockCount() - 1;
            if (shared.last) view.arrivals[0] = 0;
        }
        thread.syncBlock();
        if (shared.last) gpu::fence();
        return shared.last;
    }

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Pass& a, Shared& shared) {
        if (thread.wave() < static_cast<int>(a.chunks.size())) addChunk(thread, a);
        if (!a.chunks.empty() && !endsLast(thread, a.view, shared)) return;  // without sums there is one block
        finish(a, teamFor(a, thread.inBlock(), thread.blockSize(), [&thread] { thread.syncBlock(); }));
    }
};

struct SpreadSiteForcesBody {
    using Arguments = SpreadSiteForces;
    static WAVEMD_DEVICE void run(int item, const SpreadSiteForces& a) {
        const DeviceMember member = a.view.members[item];
        addPullForce(a.view, member.slot, forceOnMember(a.view, member));
    }
};

struct ShiftAtomsBody {
    using Arguments = ShiftAtoms;
    static WAVEMD_DEVICE void run(int item, const ShiftAtoms& a) {
        Float3 shift;
        int index = 0;
        for (int at = a.starts[item]; at < a.starts[item + 1]; ++at) {
            index = a.memberships[at];
            const DeviceMember member = a.view.members[index];
            const Float4 before = a.view.before[index];
            shift += memberShift(a.view.tables.siteStates[member.site], before.xyz(), member.mobility);
        }
        Float4& xq = a.view.atoms.xq[a.view.members[index].slot];
        xq = withW(xq.xyz() + shift, xq.w);
        if (a.velocities.values.empty()) return;
        const int atom = a.atomOfMember[index];
        Float4& v = a.velocities.values[a.velocities.indexOfAtom[atom]];
        v = withW(v.xyz() + shift * a.velocities.perDisplacement, v.w);
    }
};

struct FindMemberSlotsBody {
    using Arguments = FindMemberSlots;
    static WAVEMD_DEVICE void run(int item, const FindMemberSlots& a) {
        a.members[item].slot = a.slotOfAtom[a.atomOfMember[item]];
    }
};

const gpu::Registration<SumAndFinishBody<LocateSites>> locateSites("pull.locate");
const gpu::Registration<SumAndFinishBody<ConstrainSites>> constrainSites("pull.constrain");
const gpu::Registration<SpreadSiteForcesBody> spreadSiteForces("pull.spread");
const gpu::Registration<ShiftAtomsBody> shiftAtoms("pull.shift");
const gpu::Registration<FindMemberSlotsBody> findMemberSlots("pull.slots");

}  // namespace
}  // namespace wavemd::pull
