#include "md/atoms/atoms_device.hpp"
#include "md/forces/alchemy/alchemy_kernels.hpp"

namespace wavemd::md {
namespace {

struct FindSlotEndsBody {
    using Arguments = FindSlotEnds;
    static WAVEMD_DEVICE void run(int slot, const FindSlotEnds& a) {
        const int atom = a.atomOfSlot[slot];
        a.ofSlot[slot] = atom < 0 ? AtomEnds{} : a.ofAtom[atom];
    }
};

struct PickPairsBody {
    using Arguments = PickPairs;

    static WAVEMD_DEVICE void run(int item, const PickPairs& a) {
        if (!a.pairs.empty() && a.counts[item] == 0) return;
        const int cluster = item / a.itemsPerCluster;
        const int firstSlot = cluster * clusterSize;
        unsigned perturbed = 0;  // a bit for each atom of the cluster
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) perturbed |= a.ends[firstSlot + k].perturbed << k;

        const int masked = a.list.innerCounts[cluster].masked;
        const OuterCounts outer = a.list.outerCounts[cluster];
        const int entries = masked == 0 ? 0 : masked + outer.withLj + outer.withoutLj;
        int count = 0;
        for (int n = item % a.itemsPerCluster; n < entries; n += a.itemsPerCluster) {
            const int place = n - masked < outer.withLj ? n - masked : a.list.rowLength - (entries - n);
            const ListEntry entry = n < masked ? a.list.innerRow(cluster)[n] : a.list.outerRow(cluster)[place];
            const unsigned excluded = n < masked ? a.list.maskRow(cluster)[n].excluded : 0;
            const unsigned wanted = (a.ends[entry.slot()].perturbed != 0 ? ~0U : perturbed) & ~excluded;
            if (wanted == 0) continue;
            const Float4 shift = a.atoms.cell[0].shifts[entry.image()];
            const Float3 partner = positionAt(a.atoms, entry.slot()) + shift.xyz();
            WAVEMD_NO_UNROLL
            for (int k = 0; k < clusterSize; ++k) {
                if ((wanted >> k & 1) == 0 || norm2(partner - positionAt(a.atoms, firstSlot + k)) > a.radius * a.radius)
                    continue;
                if (!a.pairs.empty()) a.pairs[a.starts[item] + count] = {firstSlot + k, entry};
                ++count;
            }
        }
        a.counts[item] = count;
    }
};

const gpu::Registration<FindSlotEndsBody> findSlotEnds("alchemy.slots");
const gpu::Registration<PickPairsBody> pickPairs("alchemy.pick");

}  // namespace
}  // namespace wavemd::md
