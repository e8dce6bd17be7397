#pragma once

#include <array>

#include "gpu/target.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/neighbours/pair_list.hpp"

namespace wavemd::md {

/// The number of the wave, in a form that nvcc knows to be uniform. That frees some 30 registers in the pair kernel.
WAVEMD_DEVICE int clusterOfWave(const gpu::Thread& thread) {
    return thread.block() * (thread.blockSize() / thread.waveSize()) + thread.broadcast(thread.waveInBlock(), 0);
}

/// A cluster's row. Broadcasting its place keeps nvcc from working that out again in each round of a loop. A broadcast
/// pointer would lose its address space.
WAVEMD_DEVICE gpu::DeviceSpan<ListEntry> rowOfWave(const gpu::Thread& thread, const gpu::DeviceSpan<ListEntry>& rows,
                                                   int length, int cluster) {
    return rows.subspan(thread.broadcast(static_cast<std::size_t>(cluster) * length, 0), length);
}

/// Asks for the entries entryAt(k), 0 <= k < count, a lane a line. A round is too short to hide the way to main memory.
template <class EntryAt>
WAVEMD_DEVICE void prefetchEntries(const gpu::Thread& thread, int count, const EntryAt& entryAt) {
    constexpr int perLine = 128 / sizeof(ListEntry);
    WAVEMD_NO_UNROLL
    for (int k = (3 + thread.lane()) * perLine; k < count; k += thread.waveSize() * perLine) gpu::prefetch(entryAt(k));
}

/// An entry's atom as it comes from memory. Nothing waits for the loads until shifted() is called.
struct Partner {
    WAVEMD_DEVICE Partner(const AtomsView& atoms, ListEntry of)
        : entry(of), xq(atoms.xq[of.slot()]), shift(atoms.cell[0].shifts[gpu::loadHere(of.image())]) {}

    /// The position in the entry's image, and the charge. A shift's w is 0; a mere copy of the charge could be put
    /// right after its load, and would wait for it there.
    WAVEMD_DEVICE Float4 shifted() const { return withW(xq.xyz() + shift.xyz(), xq.w + shift.w); }

    ListEntry entry;
    Float4 xq, shift;
};

/// The points within a radius of any atom of a cluster.
class ClusterReach {
public:
    WAVEMD_DEVICE ClusterReach(const AtomsView& atoms, int cluster, float radius)
        : origin_(positionAt(atoms, cluster * clusterSize)), radius2_(radius * radius) {
        WAVEMD_UNROLL
        for (int k = 1; k < clusterSize; ++k) {
            const Float3 offset = positionAt(atoms, cluster * clusterSize + k) - origin_;
            planes_[k - 1] = withW(offset * -2, norm2(offset));
        }
    }

    /// |p - a|^2 = |p|^2 + (|a|^2 - 2 a.p), with p and a measured from the first atom.
    template <class Real>
    WAVEMD_DEVICE Real leastDistance2(const Vec3<Real>& point) const {
        using std::fmin;
        const Vec3<Real> p = point - origin_.as<Real>();
        Real least = 0;
        WAVEMD_UNROLL
        for (const Float4& plane : planes_)
            least = fmin(least, plane.w + plane.x * p.x + plane.y * p.y + plane.z * p.z);
        return least + p.x * p.x + p.y * p.y + p.z * p.z;
    }

    WAVEMD_DEVICE bool holds(const Float3& point) const { return leastDistance2(point) < radius2_; }

private:
    Float3 origin_;
    float radius2_;
    std::array<Float4, clusterSize - 1> planes_;
};

/// Gives the lanes that `keep` consecutive places from `count` on, in the order of the lanes, and advances `count`.
WAVEMD_DEVICE int claimPlace(const gpu::Thread& thread, bool keep, int& count) {
    const gpu::LaneMask keeping = thread.ballot(keep);
    const int place = count + gpu::popcount(keeping & thread.lanesBelow());
    count += gpu::popcount(keeping);
    return place;
}

/// Rewrites a cluster's inner list from its outer one. The whole wave calls it.
WAVEMD_DEVICE void pruneCluster(const gpu::Thread& thread, const AtomsView& atoms, const PairListView& list,
                                int cluster, float radius) {
    const ClusterReach reach(atoms, cluster, radius);
    const OuterCounts outerCounts = list.outerCounts[cluster];
    const auto outer = rowOfWave(thread, list.outer, list.rowLength, cluster);
    const auto inner = rowOfWave(thread, list.inner, list.rowLength, cluster);
    const int total = outerCounts.withLj + outerCounts.withoutLj;
    const int wave = thread.waveSize();
    const auto placeOf = [&](int k) -> const ListEntry& {
        const int place = k < outerCounts.withLj ? k : k + list.rowLength - total;
        return gpu::elementAt(outer, std::min(place, list.rowLength - 1));  // past the end, any entry will do
    };
    const auto entryAt = [&](int k) { return gpu::loadOnce(placeOf(k)); };
    prefetchEntries(thread, total, placeOf);

    // A round is too short to hide the wait for memory, so each takes two entries a lane and reads two rounds ahead.
    InnerCounts& counts = list.innerCounts[cluster];
    int kept = counts.masked;
    int keptWithLj = 0;
    std::array<Partner, 2> partners{Partner{atoms, entryAt(thread.lane())},
                                    Partner{atoms, entryAt(thread.lane() + wave)}};
    std::array<ListEntry, 2> next{entryAt(thread.lane() + 2 * wave), entryAt(thread.lane() + 3 * wave)};
    WAVEMD_NO_UNROLL
    for (int k = thread.lane(); k - thread.lane() < total; k += 2 * wave) {
        std::array<ListEntry, 2> entries{partners[0].entry, partners[1].entry};
        std::array<Float3, 2> positions{partners[0].shifted().xyz(), partners[1].shifted().xyz()};
        gpu::awaitUnused(partners[0].shifted().w + partners[1].shifted().w);
        gpu::settle(entries, positions);
        gpu::keepOrder();
        partners = {Partner{atoms, next[0]}, Partner{atoms, next[1]}};
        next = {entryAt(k + 4 * wave), entryAt(k + 5 * wave)};
        WAVEMD_UNROLL
        for (int half = 0; half < 2; ++half) {
            const bool keep = reach.holds(positions[half]) && k + half * wave < total;
            const unsigned place = claimPlace(thread, keep, kept);
            if (keep) gpu::elementAt(inner, place) = entries[half];
            if (keep && k + half * wave < outerCounts.withLj) ++keptWithLj;
        }
    }
    inner[kept + thread.lane()] = list.padding;
    keptWithLj = thread.waveSum(keptWithLj);
    if (thread.lane() == 0) {
        counts.ljEnd = counts.masked + keptWithLj;
        counts.end = kept;
    }
    thread.syncWave();
}

}  // namespace wavemd::md
