// The cpu device's search and pruning. They give the same lists as the kernels do.

#include <bitset>
#include <span>
#include <vector>

#include "gpu/host/simd_targets.hpp"
#include "md/neighbours/cpu_list.hpp"
#include "md/neighbours/pair_list_device.hpp"
#include "md/neighbours/search_device.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/neighbours/search.cpu.cpp"
#include <hwy/foreach_target.h>

#include "md/neighbours/entry_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

/// For each set of lanes, its lanes in order. Highway 1.0's Compress() copies such a table in each call under GCC.
constexpr int tabledLanes = std::min(laneCount, 8);
constexpr auto lanesOfSet = [] {
    std::array<std::array<int, tabledLanes>, 1 << tabledLanes> table{};
    for (int set = 0; set < 1 << tabledLanes; ++set) {
        for (int lane = 0, count = 0; lane < tabledLanes; ++lane) {
            if ((set >> lane & 1) != 0) table[set][count++] = lane;
        }
    }
    return table;
}();

/// A bit for each lane.
inline unsigned setOf(LaneTest test) {
    std::array<std::uint8_t, 8> bytes{};
    hn::StoreMaskBits(FloatTag(), test, bytes.data());
    return bytes[0] | bytes[1] << 8U;
}

/// Writes a whole register, the chosen entries first, and counts those.
inline int storeChosen(const ListEntry* entries, unsigned chosen, ListEntry* to) {
    constexpr hn::CappedTag<std::uint32_t, tabledLanes> tag;
    int count = 0;
    for (int first = 0; first < laneCount; first += tabledLanes) {
        const unsigned set = chosen >> first & (lanesOfSet.size() - 1);
        const auto order = hn::SetTableIndices(tag, lanesOfSet[set].data());
        hn::StoreU(hn::TableLookupLanes(hn::LoadU(tag, &entries[first].bits), order), tag, &to[count].bits);
        count += gpu::popcount(set);
    }
    return count;
}

/// Copies the entries that are within `radius` of an atom of the cluster, and counts them. `to` may be `from`, and
/// needs room for a register more than it gets.
HWY_FLATTEN int keepNearEntries(const AtomsView& atoms, int cluster, float radius, std::span<const ListEntry> from,
                                ListEntry* to) {
    PartnerLoader loader(atoms);
    const ClusterReach reach(atoms, cluster, radius);
    // Loads and arithmetic take turns in runs, since the processor looks too few instructions ahead to overlap them.
    constexpr std::size_t run = 32;
    std::array<Vec3<Lanes>, run> positions;
    std::array<Place, run * laneCount> places;
    std::array<unsigned, run> sets;
    std::array<ListEntry, laneCount> last{};
    int kept = 0;
    const auto test = [&](const ListEntry* entries, std::size_t registers, unsigned used) {
        for (std::size_t k = 0; k < registers * laneCount; k += laneCount) loader.findPlaces(entries + k, &places[k]);
        for (std::size_t k = 0; k < registers; ++k) {
            positions[k] = xyzOf(loader.load(entries + k * laneCount, &places[k * laneCount]));
        }
        for (std::size_t k = 0; k < registers; ++k) {
            const LaneTest near = reach.leastDistance2(positions[k]) < radius * radius;
            const LaneTest isAtom = positions[k].x < farAway / 2;  // unused slots are near each other
            sets[k] = setOf(hn::And(near, isAtom)) & used;
        }
        for (std::size_t k = 0; k < registers; ++k) kept += storeChosen(entries + k * laneCount, sets[k], to + kept);
    };
    while (from.size() >= laneCount) {
        const std::size_t registers = std::min(run, from.size() / laneCount);
        test(from.data(), registers, ~0U);
        from = from.subspan(registers * laneCount);
    }
    std::ranges::copy(from, last.begin());
    test(last.data(), 1, (1U << from.size()) - 1);
    return kept;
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
                entries_.resize(std::max<std::size_t>(entries_.size(), count + slots + mostLanes));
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
