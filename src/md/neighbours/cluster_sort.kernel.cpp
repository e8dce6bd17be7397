#include "md/neighbours/cluster_sort.hpp"

#include "md/atoms/atoms_device.hpp"
#include "md/atoms/slots.hpp"

namespace wavemd::md {
namespace {

struct BinAtomsBody {
    using Arguments = BinAtoms;
    static WAVEMD_DEVICE void run(int atom, const Arguments& a) {
        const Box<float> box = a.atoms.cell[0].box;
        const Float4 xq = a.atoms.xq[a.atoms.slotOfAtom[atom]];
        Float3 position = box.wrapped(xq.xyz());
        int bin = a.grid.binAt(position, box);
        if (!(norm2(xq.xyz()) + norm2(position) < farAway * farAway / 4)) {
            // The run ends here. Lost atoms take bins in turn, or ranking them would last for ever.
            raiseFault(a.atoms, FaultKind::notFinite, {atom});
            position = {};
            bin = atom % a.grid.binCount();
        }
        a.wrapped[atom] = withW(position, xq.w);
        a.placeOfAtom[atom] = {bin, gpu::atomicAdd(a.atomsInBin[bin], 1)};
    }
};

struct BinArrivalsBody {
    using Arguments = BinArrivals;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        if (const int earlier = a.atoms.atomOfSlot[item]; earlier >= 0)
            a.atoms.slotOfAtom[earlier] = static_cast<int>(a.atoms.xq.size()) - 1;
        if (item >= static_cast<int>(a.arrivals.size())) return;
        const Arrival arrival = a.arrivals[item];
        a.wrapped[item] =
            withW(arrival.atom < 0 ? Float3{farAway, farAway, farAway} : a.positions[item], arrival.charge);
        a.ljTypeOfArrival[item] = arrival.atom < 0 ? 0 : a.ljTypeOfAtom[arrival.atom];
        a.placeOfAtom[item] = {arrival.bin, gpu::atomicAdd(a.atomsInBin[arrival.bin], 1)};
    }
};

struct CountClustersBody {
    using Arguments = CountClusters;
    static WAVEMD_DEVICE void run(int column, const Arguments& a) {
        const int atoms = a.atomsBeforeBin[a.grid.bin(column + 1, 0)] - a.atomsBeforeBin[a.grid.bin(column, 0)];
        a.clustersInColumn[column] = (atoms + clusterSize - 1) / clusterSize;
    }
};

struct ListBinMembersBody {
    using Arguments = ListBinMembers;
    static WAVEMD_DEVICE void run(int atom, const Arguments& a) {
        const Int2 place = a.placeOfAtom[atom];
        a.binMembers[a.atomsBeforeBin[place.x] + place.y] = atom;
    }
};

struct RankAtomsBody {
    using Arguments = RankAtoms;
    static WAVEMD_DEVICE void run(int atom, const Arguments& a) {
        const ClustersView& clusters = a.clusters;
        const int bin = a.placeOfAtom[atom].x;
        const int column = bin / clusters.grid.counts.z;
        const int first = clusters.atomsBeforeBin[bin];
        const int end = clusters.atomsBeforeBin[bin + 1];
        const float z = a.wrapped[atom].z;
        int rank = first - clusters.atomsBeforeBin[clusters.grid.bin(column, 0)];
        for (int member = first; member < end; ++member) {
            const int other = a.binMembers[member];
            const float otherZ = a.wrapped[other].z;
            if (otherZ < z || (otherZ == z && other < atom)) ++rank;
        }
        a.atomsByHeight[clusterSize * clusters.clustersBeforeColumn[column] + rank] = atom + 1;
    }
};

struct FillSlotsBody {
    using Arguments = FillSlots;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) {
        const int firstSlot = item / clusterSize * clusterSize;
        const int atom = a.atomsByHeight[item] - 1;
        const int type = atom < 0 ? 0 : a.ljTypeOfAtom[atom];
        int slot = firstSlot;
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) {
            const int other = a.atomsByHeight[firstSlot + k] - 1;
            const bool otherHasLj = other >= 0 && a.ljTypeOfAtom[other] != 0;
            if (otherHasLj == (type != 0) ? firstSlot + k < item : otherHasLj) ++slot;
        }
        a.atoms.xq[slot] = atom < 0 ? Float4{farAway, farAway, farAway, 0} : a.wrapped[atom];
        a.atoms.atomOfSlot[slot] = atom;
        a.ljTypeOfSlot[slot] = type;
        clearForce(a.atoms.forces, slot);
        if (atom >= 0) a.atoms.slotOfAtom[atom] = slot;
        if (item == firstSlot) {
            a.columnOfCluster[item / clusterSize] = atom < 0 ? -1 : a.placeOfAtom[atom].x / a.grid.counts.z;
        }
    }
};

struct NameArrivalsBody {
    using Arguments = NameArrivals;
    static WAVEMD_DEVICE void run(int slot, const Arguments& a) {
        const int place = a.atoms.atomOfSlot[slot];
        const Arrival arrival = place < 0 ? Arrival{-1, 0, 0, 0} : a.arrivals[place];
        a.atoms.atomOfSlot[slot] = arrival.atom;
        a.residents[slot] = arrival.resides != 0 ? arrival.atom : -1;
        if (arrival.atom >= 0) a.atoms.slotOfAtom[arrival.atom] = slot;
        if (slot % clusterSize == 0 && arrival.resides == 0) a.columnOfCluster[slot / clusterSize] = -1;
    }
};

const gpu::Registration<BinArrivalsBody> binArrivals("sort.bin-arrivals");
const gpu::Registration<NameArrivalsBody> nameArrivals("sort.name-arrivals");
const gpu::Registration<BinAtomsBody> binAtoms("sort.bin");
const gpu::Registration<CountClustersBody> countClusters("sort.count-clusters");
const gpu::Registration<ListBinMembersBody> listBinMembers("sort.list-members");
const gpu::Registration<RankAtomsBody> rankAtoms("sort.rank");
const gpu::Registration<FillSlotsBody> fillSlots("sort.fill-slots");

}  // namespace
}  // namespace wavemd::md
