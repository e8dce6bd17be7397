#include "md/neighbours/pair_list_device.hpp"
#include "md/neighbours/search_device.hpp"

namespace wavemd::md {
namespace {

/// The shared memory of one wave.
struct SearchScratch {
    static constexpr int filterWords = 256;
    static constexpr int queueLength = 256;

    /// Slots modulo 8192 that may need a mask. A false hit only costs a mask of zeros.
    std::array<unsigned, filterWords> filter;
    /// The first slots of clusters whose atoms wait to be tested.
    std::array<ListEntry, queueLength> queue;

    WAVEMD_DEVICE void mark(int slot) { gpu::atomicOr(filter[slot / 32 % filterWords], 1U << (slot % 32)); }
    WAVEMD_DEVICE bool isMarked(unsigned slot) const {
        return (filter[slot / 32 % filterWords] >> (slot % 32) & 1) != 0;
    }
};

/// One wave's work on one cluster.
class ClusterSearch {
public:
    WAVEMD_DEVICE ClusterSearch(const gpu::Thread& thread, const SearchPairs& search, SearchScratch& scratch,
                                int cluster)
        : thread_(thread),
          search_(search),
          scratch_(scratch),
          cluster_(cluster),
          reach_(search.atoms, cluster, search.radius) {}

    WAVEMD_DEVICE void markExclusions() {
        for (int k = thread_.lane(); k < SearchScratch::filterWords; k += thread_.waveSize()) scratch_.filter[k] = 0;
        thread_.syncWave();
        const int slot = cluster_ * clusterSize + thread_.lane() % clusterSize;
        if (const int atom = search_.atoms.atomOfSlot[slot]; atom >= 0) {
            scratch_.mark(slot);
            const int end = search_.exclusionStarts[atom + 1];
            for (int k = search_.exclusionStarts[atom] + thread_.lane() / clusterSize; k < end;
                 k += clustersPerWave()) {
                scratch_.mark(search_.atoms.slotOfAtom[search_.exclusionPartners[k]]);
            }
        }
        thread_.syncWave();
    }

    /// Each lane brings a run of clusters. They pass through the queue so that all lanes have an atom to test.
    WAVEMD_DEVICE void testRuns(const ClusterRun& run) {
        const int end = thread_.waveInclusiveScan(run.count);
        const int begin = end - run.count;
        const int total = thread_.shuffle(end, thread_.waveSize() - 1);
        for (int base = 0; base < total; base += SearchScratch::queueLength) {
            const int queued = std::min(total - base, int{SearchScratch::queueLength});
            for (int k = std::max(begin, base); k < std::min(end, base + queued); ++k) {
                scratch_.queue[k - base] = ListEntry::of((run.first + k - begin) * clusterSize, run.image);
            }
            thread_.syncWave();
            for (int first = 0; first < queued; first += clustersPerWave()) {
                const int k = first + thread_.lane() / clusterSize;
                const ListEntry within = ListEntry::of(thread_.lane() % clusterSize, 0);
                test(k < queued ? ListEntry{scratch_.queue[k].bits + within.bits} : search_.list.padding);
            }
            thread_.syncWave();
        }
    }

    WAVEMD_DEVICE void finish() {
        const PairListView& list = search_.list;
        const int total = masked_ + withLj_ + withoutLj_;
        thread_.syncWave();
        if (total <= list.rowLength && masked_ <= list.maskRowLength) {
            for (int k = thread_.lane(); k < masked_; k += thread_.waveSize()) {
                list.maskRow(cluster_)[k] = pairMaskOf(search_, cluster_, list.innerRow(cluster_)[k]);
            }
        }
        const int ljAtoms =
            gpu::popcount(thread_.ballot(thread_.lane() < clusterSize &&
                                         search_.clusters.ljTypeOfSlot[cluster_ * clusterSize + thread_.lane()] != 0));
        if (thread_.lane() != 0) return;
        list.outerCounts[cluster_] = {withLj_, withoutLj_};
        list.innerCounts[cluster_] = {masked_, masked_, masked_, ljAtoms};
        // Only a row that is too short asks for more, so that waves seldom meet here.
        if (total + PairListView::rowReserve > list.rowLength) gpu::atomicMax(search_.demand[0].entries, total);
        if (masked_ > list.maskRowLength) gpu::atomicMax(search_.demand[0].masks, masked_);
    }

private:
    WAVEMD_DEVICE int clustersPerWave() const { return thread_.waveSize() / clusterSize; }

    WAVEMD_DEVICE void test(ListEntry entry) {
        const PairListView& list = search_.list;
        const Float3 position = Partner(search_.atoms, entry).shifted().xyz();
        const bool hasLj = search_.clusters.ljTypeOfSlot[entry.slot()] != 0;
        // Unused slots are near each other, but never partners.
        const bool isNear = reach_.holds(position) && position.x < farAway / 2;
        const bool needsMask = isNear && scratch_.isMarked(entry.slot());
        if (thread_.any(needsMask)) {
            const int place = claimPlace(thread_, needsMask, masked_);
            if (needsMask && place < list.rowLength) list.innerRow(cluster_)[place] = entry;
        }
        const bool isPlain = isNear && !needsMask;
        const int fromFront = claimPlace(thread_, isPlain && hasLj, withLj_);
        const int fromEnd = claimPlace(thread_, isPlain && !hasLj, withoutLj_);
        if (isPlain && withLj_ + withoutLj_ <= list.rowLength) {
            list.outerRow(cluster_)[hasLj ? fromFront : list.rowLength - 1 - fromEnd] = entry;
        }
    }

    const gpu::Thread& thread_;
    const SearchPairs& search_;
    SearchScratch& scratch_;
    int cluster_;
    ClusterReach reach_;
    int masked_ = 0, withLj_ = 0, withoutLj_ = 0;
};

struct SearchPairsBody {
    using Arguments = SearchPairs;
    static constexpr int blockSize = 128;
    using Shared = std::array<SearchScratch, blockSize / gpu::minWaveSize>;

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& arguments, Shared& shared) {
        const Arguments& a = gpu::loadedAtOnce(arguments);
        const int cluster = clusterOfWave(thread);
        if (cluster >= a.clusters.count) return;
        if (a.clusters.columnOfCluster[cluster] < 0 || a.atoms.fault[0].kind != FaultKind::none) {
            if (thread.lane() == 0) a.list.innerCounts[cluster] = {};
            return;
        }
        ClusterSearch search(thread, a, shared[thread.waveInBlock()], cluster);
        search.markExclusions();
        const int layers = a.atoms.cell[0].box.periodicAxes() == 3 ? Image::reachZ : 0;
        for (int layer = -layers; layer <= layers; ++layer) {
            const SearchWindow window(a, cluster, layer);
            for (int first = 0; first < window.columnCount(); first += thread.waveSize()) {
                search.testRuns(window.run(first + thread.lane()));
            }
        }
        search.finish();
    }
};

const gpu::Registration<SearchPairsBody> searchPairs("list.search");

}  // namespace
}  // namespace wavemd::md
