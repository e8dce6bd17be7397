#include "md/neighbours/cluster_sort.hpp"

#include "gpu/launch.hpp"
#include "md/atoms/slots.hpp"

namespace wavemd::md {

ClusterSort::ClusterSort(gpu::Stream& stream, const ColumnGrid& grid, const std::vector<int>& ljTypeOfAtom,
                         int clusters)
    : grid_(grid),
      clusterCount_(clusters > 0 ? clusters : mostClusters(static_cast<int>(ljTypeOfAtom.size()), grid.columnCount())),
      scan_(stream.device(), grid.binCount()),
      ljTypeOfAtom_(gpu::toDevice(stream, ljTypeOfAtom)),
      ljTypeOfSlot_(stream.device(),
                    clusters > 0 ? clusterSize * (clusters + 1) : slotCapacity(static_cast<int>(ljTypeOfAtom.size()))),
      wrapped_(stream.device(), clusters > 0 ? std::size_t{clusterSize} * clusters : ljTypeOfAtom.size()),
      placeOfAtom_(stream.device(), wrapped_.size()),
      atomsInBin_(stream.device(), grid.binCount()),
      atomsBeforeBin_(stream.device(), grid.binCount() + 1),
      binMembers_(stream.device(), wrapped_.size()),
      clustersInColumn_(stream.device(), grid.columnCount()),
      clustersBeforeColumn_(stream.device(), grid.columnCount() + 1),
      columnOfCluster_(stream.device(), clusterCount_),
      atomsByHeight_(stream.device(), static_cast<std::size_t>(clusterCount_) * clusterSize),
      ljTypeOfArrival_(stream.device(), std::size_t{clusterSize} * clusters) {}

void ClusterSort::run(gpu::Stream& stream, const AtomsView& atoms) {
    gpu::clear(stream, atomsInBin_.span());
    gpu::launch(stream, gpu::items(wrapped_.size()),
                BinAtoms{atoms, grid_, wrapped_.span(), atomsInBin_.span(), placeOfAtom_.span()});
    scan_.run(stream, atomsInBin_.span(), atomsBeforeBin_.span());
    gpu::launch(stream, gpu::items(grid_.columnCount()),
                CountClusters{grid_, atomsBeforeBin_.span(), clustersInColumn_.span()});
    scan_.run(stream, clustersInColumn_.span(), clustersBeforeColumn_.span());
    sortBinned(stream, atoms, wrapped_.size(), ljTypeOfAtom_.span());
}

void ClusterSort::run(gpu::Stream& stream, const AtomsView& atoms, const Arrivals& arrivals,
                      gpu::DeviceSpan<int> residents) {
    const gpu::Grid eachSlot = gpu::items(atomsByHeight_.size());
    gpu::clear(stream, atomsInBin_.span());
    gpu::launch(stream, eachSlot,
                BinArrivals{atoms, arrivals.list, arrivals.positions, wrapped_.span(), atomsInBin_.span(),
                            placeOfAtom_.span(), ljTypeOfAtom_.span(), ljTypeOfArrival_.span()});
    scan_.run(stream, atomsInBin_.span(), atomsBeforeBin_.span());
    gpu::upload(stream, arrivals.clustersBeforeColumn, clustersBeforeColumn_.span().subspan(0, grid_.columnCount()));
    AtomsView byArrival = atoms;
    byArrival.slotOfAtom = arrivals.slots;
    sortBinned(stream, byArrival, arrivals.list.size(), ljTypeOfArrival_.span());
    gpu::launch(stream, eachSlot, NameArrivals{atoms, arrivals.list, residents, columnOfCluster_.span()});
}

void ClusterSort::sortBinned(gpu::Stream& stream, const AtomsView& atoms, std::size_t count,
                             gpu::DeviceSpan<const int> ljTypes) {
    const gpu::Grid eachAtom = gpu::items(count);
    gpu::clear(stream, atomsByHeight_.span());
    gpu::launch(stream, eachAtom, ListBinMembers{placeOfAtom_.span(), atomsBeforeBin_.span(), binMembers_.span()});
    gpu::launch(stream, eachAtom,
                RankAtoms{view(), wrapped_.span(), placeOfAtom_.span(), binMembers_.span(), atomsByHeight_.span()});
    gpu::launch(stream, gpu::items(atomsByHeight_.size()),
                FillSlots{atoms, grid_, wrapped_.span(), placeOfAtom_.span(), atomsByHeight_.span(), ljTypes,
                          ljTypeOfSlot_.span(), columnOfCluster_.span()});
}

ClustersView ClusterSort::view() const {
    return {grid_,
            clusterCount_,
            atomsBeforeBin_.span(),
            clustersBeforeColumn_.span(),
            columnOfCluster_.span(),
            ljTypeOfSlot_.span()};
}

}  // namespace wavemd::md
