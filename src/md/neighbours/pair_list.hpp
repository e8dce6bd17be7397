#pragma once

#include <cstdint>

#include "md/atoms/slots.hpp"
#include "md/neighbours/cluster_sort.hpp"

namespace wavemd::md {

struct Exclusions;

/// One partner of a cluster: a single atom in one periodic image.
struct ListEntry {
    static constexpr int imageBits = 32 - slotBits;
    static_assert(Image::count <= 1 << imageBits);

    std::uint32_t bits;

    static constexpr ListEntry of(int slot, int image) {
        return {static_cast<std::uint32_t>(slot) << imageBits | static_cast<std::uint32_t>(image)};
    }
    constexpr int slot() const { return static_cast<int>(bits >> imageBits); }
    constexpr int image() const { return static_cast<int>(bits & ((1U << imageBits) - 1)); }
};

/// For a masked entry, bit k of each byte speaks of atom k of the cluster.
struct alignas(2) PairMask {
    std::uint8_t excluded;  // only the long-range correction applies
    std::uint8_t skipped;   // the atom itself, or a pair that another entry holds; `excluded` is set too
};

/// The outer list of a cluster: `withLj` entries from the front of its row, and `withoutLj` back from the end.
struct alignas(8) OuterCounts {
    int withLj, withoutLj;
};

/// The inner list of a cluster: masked entries, then those with LJ up to `ljEnd`, then the rest up to `end`, then
/// padding to a whole wave. The search writes the masked ones, and pruning keeps them.
struct alignas(16) InnerCounts {
    int masked, ljEnd, end;
    int ljAtoms;  // of the cluster itself
};

/// For each cluster, the atoms near any of its own. Each pair of atoms stands once. The outer list lasts from one
/// search to the next, and the inner one is pruned from it every few steps. Each cluster has a row in every array.
struct PairListView {
    int rowLength, maskRowLength;
    ListEntry padding;  // a slot that is far from all others
    gpu::DeviceSpan<ListEntry> outer, inner;
    gpu::DeviceSpan<PairMask> masks;
    gpu::DeviceSpan<OuterCounts> outerCounts;
    gpu::DeviceSpan<InnerCounts> innerCounts;

    /// Rows are this much longer than their entries: padding, and a wave that kernels read ahead.
    static constexpr int rowReserve = 128;

    template <class T>
    static WAVEMD_HOST_DEVICE gpu::DeviceSpan<T> row(const gpu::DeviceSpan<T>& rows, int length, int cluster) {
        return rows.subspan(static_cast<std::size_t>(cluster) * length, length);
    }
    WAVEMD_HOST_DEVICE gpu::DeviceSpan<ListEntry> outerRow(int cluster) const { return row(outer, rowLength, cluster); }
    WAVEMD_HOST_DEVICE gpu::DeviceSpan<ListEntry> innerRow(int cluster) const { return row(inner, rowLength, cluster); }
    WAVEMD_HOST_DEVICE gpu::DeviceSpan<PairMask> maskRow(int cluster) const {
        return row(masks, maskRowLength, cluster);
    }
};

/// The longest rows that a search needed, whether or not they fitted.
struct RowDemand {
    int entries, masks;
};

/// The kernel that builds the outer list: one wave for each cluster.
struct SearchPairs {
    AtomsView atoms;
    ClustersView clusters;
    PairListView list;
    float radius;
    gpu::DeviceSpan<const int> exclusionStarts, exclusionPartners;  // by atom number
    gpu::DeviceSpan<RowDemand> demand;                              // one element, which starts as zeros
};

/// Owns the list, and lengthens its rows when a search needs that.
class PairList {
public:
    PairList(gpu::Stream& stream, const Exclusions& exclusions, const AtomsView& atoms, const ClustersView& clusters,
             double radius);

    /// From the next search on, only so many of the first clusters have rows.
    void keepTo(gpu::Device& device, int clusters);
    /// Starts to build the outer list for freshly sorted atoms.
    void startSearch(gpu::Stream& stream);
    /// Waits for the search, and repeats it with longer rows if they were too short.
    void finishSearch(gpu::Stream& stream);

    const PairListView& view() const { return search_.list; }

private:
    void lengthenRows(gpu::Device& device, const RowDemand& demand);
    void allocateRows(gpu::Device& device);

    gpu::DeviceBuffer<int> exclusionStarts_, exclusionPartners_;
    gpu::DeviceBuffer<ListEntry> outer_, inner_;
    gpu::DeviceBuffer<PairMask> masks_;
    gpu::DeviceBuffer<OuterCounts> outerCounts_;
    gpu::DeviceBuffer<InnerCounts> innerCounts_;
    gpu::DeviceBuffer<RowDemand> demand_;
    gpu::PinnedBuffer<RowDemand> demandOnHost_;
    gpu::Event searched_;
    SearchPairs search_;
    std::size_t rows_ = 0;  // that there is room for
};

}  // namespace wavemd::md
