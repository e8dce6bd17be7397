// The cpu device's search and pruning. They give the same lists as the kernels do.

#include <bitset>
#include <span>
#include <vector>

#include "gpu/host/simd_targets.hpp"
#include "md/nonbonded/cpu_list.hpp"
#include "md/nonbonded/pair_list_device.hpp"
#include "md/nonbonded/search_device.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/nonbonded/search.cpu.cpp"
#include <hwy/foreach_target.h>

#include "md/nonbonded/entry_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

/// Copies the entries that are within `radius` of an atom of the cluster, and counts them. `to` may be `from`.
HWY_FLATTEN int keepNearEntries(const AtomsView& atoms, int cluster, float radius, std::span<const ListEntry> from,
                                ListEntry* to) {
    constexpr EntryTag tag;
    const PartnerLoader loader(atoms);
    const ClusterReach reach(atoms, cluster, radius);
    std::array<std::uint32_t, laneCount> slots{};
    std::size_t kept = 0;
    const auto test = [&](const ListEntry* entries, std::size_t count) {
        const std::array<Lanes, 4> p = loader.load(hn::LoadU(tag, &entries->bits), slots.data());
        // Unused slots are near each other, but never partners.
        const LaneTest near =
            hn::And(reach.leastDistance2<Lanes>({p[0], p[1], p[2]}) < radius * radius, p[0] < farAway / 2);
        std::array<std::uint8_t, 8> bytes{};
        hn::StoreMaskBits(FloatTag(), near, bytes.data());
        const unsigned bits = bytes[0] | bytes[1] << 8U;
        // Highway 1.0's CompressStore() copies a table in each call when GCC builds it.
        for (std::size_t lane = 0; lane < count; ++lane) {
            to[kept] = entries[lane];
            kept += bits >> lane & 1U;
        }
    };
    for (; from.size() >= laneCount; from = from.subspan(laneCount)) test(from.data(), laneCount);
    std::array<ListEntry, laneCount> last{};
    std::ranges::copy(from, last.begin());
    test(last.data(), from.size());
    return static_cast<int>(kept);
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemd::md {
namespace {

HWY_EXPORT(keepNearEntries);

/// One thread's work, cluster by cluster.
class CpuSearch {
public:
    explicit CpuSearch(const SearchPairs& search) : search_(&search) {}

    void run(int cluster) {
        const SearchPairs& a = *search_;
        if (a.clusters.columnOfCluster[cluster] < 0 || a.atoms.fault[0].kind != FaultKind::none) {
            a.list.innerCounts[cluster] = {};
            return;
        }
        const int candidates = listCandidates(cluster);
        const int near = HWY_DYNAMIC_DISPATCH(keepNearEntries)(a.atoms, cluster, a.radius,
                                                               std::span(entries_).first(candidates), entries_.data());
        markExclusions(cluster);
        const int masked = static_cast<int>(std::count_if(entries_.begin(), entries_.begin() + near,
                                                          [&](ListEntry entry) { return needsMask(entry); }));
        if (near + PairListView::rowReserve > a.list.rowLength) gpu::atomicMax(a.demand[0].entries, near);
        if (masked > a.list.maskRowLength) gpu::atomicMax(a.demand[0].masks, masked);
        if (near < a.list.rowLength && masked <= a.list.maskRowLength) writeRows(cluster, near);
    }

private:
    int listCandidates(int cluster) {
        int count = 0;
        const int layers = search_->atoms.cell[0].box.periodicAxes() == 3 ? Image::reachZ : 0;
        for (int layer = -layers; layer <= layers; ++layer) {
            const SearchWindow window(*search_, cluster, layer);
            for (int column = 0; column < window.columnCount(); ++column) {
                const ClusterRun run = window.run(column);
                const int slots = run.count * clusterSize;
                entries_.resize(std::max<std::size_t>(entries_.size(), count + slots));
                for (int k = 0; k < slots; ++k)
                    entries_[count + k] = ListEntry::of(run.first * clusterSize + k, run.image);
                count += slots;
            }
        }
        return count;
    }

    bool needsMask(ListEntry entry) const { return filter_[entry.slot() % filter_.size()]; }

    void markExclusions(int cluster) {
        const SearchPairs& a = *search_;
        filter_.reset();
        for (int slot = cluster * clusterSize; slot < (cluster + 1) * clusterSize; ++slot) {
            const int atom = a.atoms.atomOfSlot[slot];
            if (atom < 0) continue;
            filter_.set(slot % filter_.size());
            for (int k = a.exclusionStarts[atom]; k < a.exclusionStarts[atom + 1]; ++k) {
                filter_.set(a.atoms.slotOfAtom[a.exclusionPartners[k]] % filter_.size());
            }
        }
    }

    void writeRows(int cluster, int near) const {
        const PairListView& list = search_->list;
        const int* ljTypes = gpu::rawPointer(search_->clusters.ljTypeOfSlot);
        ListEntry* outer = gpu::rawPointer(list.outerRow(cluster));
        OuterCounts counts{};
        int masked = 0;
        for (const ListEntry entry : std::span(entries_).first(near)) {
            if (needsMask(entry)) {
                list.innerRow(cluster)[masked] = entry;
                list.maskRow(cluster)[masked++] = pairMaskOf(*search_, cluster, entry);
                continue;
            }
            // It is written at both ends and counted at one, since a branch would often be mispredicted.
            outer[counts.withLj] = outer[list.rowLength - 1 - counts.withoutLj] = entry;
            const int hasLj = ljTypes[entry.slot()] != 0 ? 1 : 0;
            counts = {counts.withLj + hasLj, counts.withoutLj + 1 - hasLj};
        }
        const std::span ownTypes(ljTypes + static_cast<std::size_t>(cluster) * clusterSize, clusterSize);
        list.outerCounts[cluster] = counts;
        list.innerCounts[cluster] = {masked, masked, masked,
                                     clusterSize - static_cast<int>(std::ranges::count(ownTypes, 0))};
    }

    const SearchPairs* search_;
    std::vector<ListEntry> entries_;
    std::bitset<8192> filter_;  // slots modulo its size; a false hit only costs a mask of zeros
};

void searchOnCpu(const SearchPairs& search) {
#pragma omp parallel
    {
        CpuSearch own(search);
#pragma omp for schedule(dynamic, 32)
        for (int cluster = 0; cluster < search.clusters.count; ++cluster) own.run(cluster);
    }
}

const gpu::CpuTwin<SearchPairs> searchTwin(&searchOnCpu);

}  // namespace

void pruneOnCpu(const AtomsView& atoms, const PairListView& list, int cluster, float radius) {
    const OuterCounts outerCounts = list.outerCounts[cluster];
    const ListEntry* outer = gpu::rawPointer(list.outerRow(cluster));
    ListEntry* inner = gpu::rawPointer(list.innerRow(cluster));
    InnerCounts& counts = list.innerCounts[cluster];
    const auto keep = [&](int first, int count, int end) {
        return end + HWY_DYNAMIC_DISPATCH(keepNearEntries)(atoms, cluster, radius, std::span(outer + first, count),
                                                           inner + end);
    };
    counts.ljEnd = keep(0, outerCounts.withLj, counts.masked);
    counts.end = keep(list.rowLength - outerCounts.withoutLj, outerCounts.withoutLj, counts.ljEnd);
    std::fill_n(inner + counts.end, gpu::minWaveSize, list.padding);
}

}  // namespace wavemd::md
#endif
