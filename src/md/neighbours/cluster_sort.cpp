#include "md/neighbours/cluster_sort.hpp"

#include "gpu/launch.hpp"
#include "md/atoms/slots.hpp"

namespace wavemd::md {

ClusterSort::ClusterSort(gpu::Stream& stream, const ColumnGrid& grid, const std::vector<int>& ljTypeOfAtom)
    : grid_(grid),
      clusterCount_(mostClusters(static_cast<int>(ljTypeOfAtom.size()), grid.columnCount())),
      scan_(stream.device(), grid.binCount()),
      ljTypeOfAtom_(gpu::toDevice(stream, ljTypeOfAtom)),
      ljTypeOfSlot_(stream.device(), slotCapacity(static_cast<int>(ljTypeOfAtom.size()))),
      wrapped_(stream.device(), ljTypeOfAtom.size()),
      placeOfAtom_(stream.device(), ljTypeOfAtom.size()),
      atomsInBin_(stream.device(), grid.binCount()),
      atomsBeforeBin_(stream.device(), grid.binCount() + 1),
      binMembers_(stream.device(), ljTypeOfAtom.size()),
      clustersInColumn_(stream.device(), grid.columnCount()),
      clustersBeforeColumn_(stream.device(), grid.columnCount() + 1),
      columnOfCluster_(stream.device(), clusterCount_),
      atomsByHeight_(stream.device(), static_cast<std::size_t>(clusterCount_) * clusterSize) {}

void ClusterSort::run(gpu::Stream& stream, const AtomsView& atoms) {
    const gpu::Grid eachAtom = gpu::items(wrapped_.size());
    gpu::clear(stream, atomsInBin_.span());
    gpu::clear(stream, atomsByHeight_.span());
    gpu::launch(stream, eachAtom, BinAtoms{atoms, grid_, wrapped_.span(), atomsInBin_.span(), placeOfAtom_.span()});
    scan_.run(stream, atomsInBin_.span(), atomsBeforeBin_.span());
    gpu::launch(stream, gpu::items(grid_.columnCount()),
                CountClusters{grid_, atomsBeforeBin_.span(), clustersInColumn_.span()});
    scan_.run(stream, clustersInColumn_.span(), clustersBeforeColumn_.span());
    gpu::launch(stream, eachAtom, ListBinMembers{placeOfAtom_.span(), atomsBeforeBin_.span(), binMembers_.span()});
    gpu::launch(stream, eachAtom,
                RankAtoms{view(), wrapped_.span(), placeOfAtom_.span(), binMembers_.span(), atomsByHeight_.span()});
    gpu::launch(stream, gpu::items(atomsByHeight_.size()),
                FillSlots{atoms, grid_, wrapped_.span(), placeOfAtom_.span(), atomsByHeight_.span(),
                          ljTypeOfAtom_.span(), ljTypeOfSlot_.span(), columnOfCluster_.span()});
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
