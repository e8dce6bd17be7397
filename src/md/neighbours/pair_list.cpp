#include "md/neighbours/pair_list.hpp"

#include "gpu/launch.hpp"
#include "md/model/topology.hpp"

namespace wavemd::md {
namespace {

/// A little to spare, so that rows seldom grow twice, in whole cache lines.
int rowLengthFor(int entries) {
    constexpr int alignment = 32;
    return (entries + entries / 16) / alignment * alignment + alignment;
}

}  // namespace

PairList::PairList(gpu::Stream& stream, const Exclusions& exclusions, const AtomsView& atoms,
                   const ClustersView& clusters, double radius)
    : exclusionStarts_(exclusions.starts.empty() ? gpu::DeviceBuffer<int>(stream.device(), atoms.slotOfAtom.size() + 1)
                                                 : gpu::toDevice(stream, exclusions.starts)),
      exclusionPartners_(gpu::toDevice(stream, exclusions.partners)),
      outerCounts_(stream.device(), clusters.count),
      innerCounts_(stream.device(), clusters.count),
      demand_(stream.device(), 1),
      demandOnHost_(stream.device(), 1),
      searched_(stream.device()),
      search_{.atoms = atoms,
              .clusters = clusters,
              .list = {.padding = ListEntry::of(static_cast<int>(atoms.xq.size()) - 1, Image::central),
                       .outerCounts = outerCounts_.span(),
                       .innerCounts = innerCounts_.span()},
              .radius = static_cast<float>(radius),
              .exclusionStarts = exclusionStarts_.span(),
              .exclusionPartners = exclusionPartners_.span(),
              .demand = demand_.span()} {}

void PairList::keepTo(gpu::Device& device, int clusters) {
    search_.clusters.count = clusters;
    search_.list.outerCounts = outerCounts_.span().subspan(0, clusters);
    search_.list.innerCounts = innerCounts_.span().subspan(0, clusters);
    if (static_cast<std::size_t>(clusters) <= rows_) return;
    rows_ = clusters + clusters / 32;
    allocateRows(device);
}

void PairList::startSearch(gpu::Stream& stream) {
    gpu::clear(stream, demand_.span());
    gpu::launch(stream, gpu::waves(search_.clusters.count), search_);
    gpu::download(stream, demand_.span(), demandOnHost_.span());
    stream.record(searched_);
}

void PairList::finishSearch(gpu::Stream& stream) {
    searched_.wait();
    const RowDemand demand = demandOnHost_.span()[0];
    if (demand.entries + PairListView::rowReserve <= view().rowLength && demand.masks <= view().maskRowLength) return;
    lengthenRows(stream.device(), demand);
    startSearch(stream);
}

void PairList::lengthenRows(gpu::Device& device, const RowDemand& demand) {
    PairListView& list = search_.list;
    list.rowLength = std::max(list.rowLength, rowLengthFor(demand.entries) + PairListView::rowReserve);
    list.maskRowLength = std::max(list.maskRowLength, rowLengthFor(demand.masks));
    rows_ = std::max<std::size_t>(rows_, search_.clusters.count);
    allocateRows(device);
}

void PairList::allocateRows(gpu::Device& device) {
    PairListView& list = search_.list;
    outer_ = {};  // frees the old rows first
    inner_ = {};
    outer_ = {device, rows_ * list.rowLength};
    inner_ = {device, rows_ * list.rowLength};
    masks_ = {device, rows_ * list.maskRowLength};
    list.outer = outer_.span();
    list.inner = inner_.span();
    list.masks = masks_.span();
}

}  // namespace wavemd::md
