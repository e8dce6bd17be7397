#pragma once

#include "md/neighbours/cluster_sort.hpp"
#include "md/update/integration/kernels.hpp"

namespace wavemd::md {

/// One item an atom of a home: wraps it into the box, and finds its bin.
struct WrapHome {
    AtomsView atoms;
    ColumnGrid grid;
    gpu::DeviceSpan<int> bins;
};

/// One item an atom of a home: adds its work to its column, or with `pillarOfColumn` to its bin of its pillar.
struct CountWork {
    gpu::DeviceSpan<const int> bins, workOfAtom, pillarOfColumn;
    gpu::DeviceSpan<int> work;
    int binsInColumn;
};

/// A region needs the bins of a column from `low` to `high`.
struct Need {
    int region, low, high;
};

/// Lists the atoms of a home for each region that needs them, in their order. An item takes a few, one by one.
struct RouteAtoms {
    static constexpr int atomsPerItem = 16;

    AtomsView atoms;
    gpu::DeviceSpan<const int> bins, needStarts;
    gpu::DeviceSpan<const Need> needs;
    int binsInColumn, items;
    gpu::DeviceSpan<int> places;     // for each region and item: the next place in the lists
    gpu::DeviceSpan<int> homeSlots;  // empty: it only counts
    gpu::DeviceSpan<Arrival> leaving;
};

/// One item an arrival: marks the residents.
struct SettleArrivals {
    static constexpr int storeys = 3;  // of a column: under the region, in it, and all else

    gpu::DeviceSpan<Arrival> arrivals;
    gpu::DeviceSpan<const int> pillarOfColumn;
    gpu::DeviceSpan<int> atomsInStorey;
    int binsInColumn, pillar, floor, ceiling;
};

/// Positions, or else forces.
struct VectorArray {
    gpu::DeviceSpan<Float4> xq;
    ForceSums forces;
};

/// One item a vector: copies a position, or takes a force and adds it. An end without slots is the message.
struct MoveVectors {
    VectorArray from, to;
    gpu::DeviceSpan<const int> fromSlots, toSlots;
    gpu::DeviceSpan<Float3> message;
    int gapFirst = 0, gapSize = 0;  // places that are left out
};

/// One item a place: carries out what the constraints of biases have decided, and clears that.
struct ShiftHome {
    AtomsView atoms;
    PlacesView places;
    gpu::DeviceSpan<Float4> made, due;  // by slot: displacements that the positions already have, and others
    float perDisplacement;
};

/// One item: see SharedGrid::pieceCell().
struct ScaleCell {
    gpu::DeviceSpan<const Cell> whole;
    gpu::DeviceSpan<Cell> piece;
    Float3 piecesInWhole;
};

/// One plane of a region's piece of the grid. Pairs are for y and z.
struct PiecePlane {
    int start;  // in the message, or in the rank's own piece
    int plane;  // in the slab; below 0, the plane has been sent elsewhere
    Int2 size;
    Int2 firstInPiece, firstInGrid;  // where the same point lies in the two
    int isOwn;
};

/// Adds the pieces' densities to a slab and clears the rank's own, or fills their potentials from the slab. The items
/// of a row share it.
struct MovePlanes {
    static constexpr int itemsPerRow = 32;

    gpu::DeviceSpan<const PiecePlane> planes;
    gpu::DeviceSpan<int> ownPiece, message, slab;  // a potential goes by its bits
    Int2 gridSize;
    int mostRows;
    bool adds;
};

}  // namespace wavemd::md
