#pragma once

#include "gpu/scan.hpp"
#include "md/atoms/atoms.hpp"
#include "md/neighbours/column_grid.hpp"

namespace wavemd::md {

/// The result of a sort. Column after column, atoms fill clusters in the order of (z, atom number). Within a cluster,
/// atoms with LJ come first and unused slots last.
struct ClustersView {
    ColumnGrid grid;
    int count;  // an upper bound: the last clusters may be empty
    gpu::DeviceSpan<const int> atomsBeforeBin;
    gpu::DeviceSpan<const int> clustersBeforeColumn;
    gpu::DeviceSpan<const int> columnOfCluster;  // -1 for an empty cluster
    gpu::DeviceSpan<const int> ljTypeOfSlot;
};

/// An atom that a region takes in.
struct alignas(16) Arrival {
    int atom;  // -1 fills a cluster up, so that none holds both residents and others
    int bin;
    float charge;
    int resides;  // only the clusters of residents get a pair list
};

struct Arrivals {
    gpu::DeviceSpan<const Arrival> list;
    gpu::DeviceSpan<const Float3> positions;  // of those with an atom, which come first; wrapped into the box
    gpu::DeviceSpan<int> slots;               // the sort gives each its own
    std::vector<int> clustersBeforeColumn;    // the columns with residents come first
    int clusters, listedClusters;             // that all columns fill, and those with residents
};

/// Sorts atoms into compact clusters. The order depends only on positions and atom numbers.
class ClusterSort {
public:
    /// `clusters` is not 0 for a region.
    ClusterSort(gpu::Stream& stream, const ColumnGrid& grid, const std::vector<int>& ljTypeOfAtom, int clusters = 0);

    /// Wraps the atoms into the box, moves them to their new slots and clears the forces.
    void run(gpu::Stream& stream, const AtomsView& atoms);

    /// The same for a region, with Atoms::residents().
    void run(gpu::Stream& stream, const AtomsView& atoms, const Arrivals& arrivals, gpu::DeviceSpan<int> residents);
    ClustersView view() const;

private:
    void sortBinned(gpu::Stream& stream, const AtomsView& atoms, std::size_t count, gpu::DeviceSpan<const int> ljTypes);

    ColumnGrid grid_;
    int clusterCount_;
    gpu::Scan scan_;
    gpu::DeviceBuffer<int> ljTypeOfAtom_, ljTypeOfSlot_;
    gpu::DeviceBuffer<Float4> wrapped_;
    gpu::DeviceBuffer<Int2> placeOfAtom_;
    gpu::DeviceBuffer<int> atomsInBin_, atomsBeforeBin_, binMembers_;
    gpu::DeviceBuffer<int> clustersInColumn_, clustersBeforeColumn_, columnOfCluster_;
    gpu::DeviceBuffer<int> atomsByHeight_;
    gpu::DeviceBuffer<int> ljTypeOfArrival_;
};

// The kernels, in the order in which they run.

/// For each atom: wraps it and counts it in its bin.
struct BinAtoms {
    AtomsView atoms;
    ColumnGrid grid;
    gpu::DeviceSpan<Float4> wrapped;
    gpu::DeviceSpan<int> atomsInBin;
    gpu::DeviceSpan<Int2> placeOfAtom;  // its bin, and an arbitrary place in it
};

/// In a region, this takes its place, for each slot and each arrival. It also takes their slots from the earlier atoms.
/// The next kernels then count atoms by their places among the arrivals.
struct BinArrivals {
    AtomsView atoms;
    gpu::DeviceSpan<const Arrival> arrivals;
    gpu::DeviceSpan<const Float3> positions;
    gpu::DeviceSpan<Float4> wrapped;
    gpu::DeviceSpan<int> atomsInBin;
    gpu::DeviceSpan<Int2> placeOfAtom;
    gpu::DeviceSpan<const int> ljTypeOfAtom;
    gpu::DeviceSpan<int> ljTypeOfArrival;
};

/// For each column.
struct CountClusters {
    ColumnGrid grid;
    gpu::DeviceSpan<const int> atomsBeforeBin;
    gpu::DeviceSpan<int> clustersInColumn;
};

/// For each atom.
struct ListBinMembers {
    gpu::DeviceSpan<const Int2> placeOfAtom;
    gpu::DeviceSpan<const int> atomsBeforeBin;
    gpu::DeviceSpan<int> binMembers;
};

/// For each atom: finds its place along its column.
struct RankAtoms {
    ClustersView clusters;
    gpu::DeviceSpan<const Float4> wrapped;
    gpu::DeviceSpan<const Int2> placeOfAtom;
    gpu::DeviceSpan<const int> binMembers;
    gpu::DeviceSpan<int> atomsByHeight;  // the atom's number plus 1; it starts as zeros
};

/// For each slot: orders its cluster and writes all that belongs to the slot.
struct FillSlots {
    AtomsView atoms;
    ColumnGrid grid;
    gpu::DeviceSpan<const Float4> wrapped;
    gpu::DeviceSpan<const Int2> placeOfAtom;
    gpu::DeviceSpan<const int> atomsByHeight;
    gpu::DeviceSpan<const int> ljTypeOfAtom;
    gpu::DeviceSpan<int> ljTypeOfSlot;
    gpu::DeviceSpan<int> columnOfCluster;
};

/// For each slot of a region: goes back to the atoms' own numbers.
struct NameArrivals {
    AtomsView atoms;
    gpu::DeviceSpan<const Arrival> arrivals;
    gpu::DeviceSpan<int> residents, columnOfCluster;
};

}  // namespace wavemd::md
