#pragma once

#include "md/atoms/atoms.hpp"

// The kernels that connect atoms and a PME grid. Grids are [x][y][z], with z contiguous.
namespace wavemd::md {

struct MeshView {
    AtomsView atoms;
    Int3 size;
    int order;
    float inverseHeightFactor;                  // the mesh may cover a box that is higher than the real one
    gpu::DeviceSpan<const float> weightOfAtom;  // for LJ-PME and regions; empty: the weights are the charges
    float toFixed;                              // units of `density` in a weight of 1
    gpu::DeviceSpan<int> density;               // in fixed point, so its sums need no order; it starts as zeros
    gpu::DeviceSpan<const float> potential;
};

/// For the orders 3 to 6 the grid is cut into bricks, and each search lists the atoms of each brick. A block then works
/// on a tile in shared memory: the brick, the reach of the splines, and a margin for atoms that have moved since.
struct Bricks {
    static constexpr int cellsX = 11, cellsY = 7, cellsZ = 16;  // a tile of order 4 has 252 points in a plane of x
    static constexpr int margin = 1;
    static constexpr int lowestOrder = 3, highestOrder = 6;

    Int3 counts;
    gpu::DeviceSpan<const Int3> tileOrigins;  // a table, since the divisions would take a tenth of a kernel's time
    gpu::DeviceSpan<const int> starts;
    gpu::DeviceSpan<const int> slots;  // in no fixed order, and without atoms of weight 0

    static constexpr Int3 countsFor(const Int3& size) {
        return {(size.x + cellsX - 1) / cellsX, (size.y + cellsY - 1) / cellsY, (size.z + cellsZ - 1) / cellsZ};
    }
    constexpr int count() const { return counts.x * counts.y * counts.z; }
    constexpr int holding(const Int3& cell) const {
        return (cell.x / cellsX * counts.y + cell.y / cellsY) * counts.z + cell.z / cellsZ;
    }
    constexpr Int3 tileOrigin(int brick) const {
        return {brick / (counts.y * counts.z) * cellsX - margin, brick / counts.z % counts.y * cellsY - margin,
                brick % counts.z * cellsZ - margin};
    }
};

/// For each slot.
struct CountBrickAtoms {
    MeshView mesh;
    Bricks bricks;
    gpu::DeviceSpan<int> atomsInBrick;
    gpu::DeviceSpan<Int2> placeOfSlot;  // the brick, or -1, and a place in it
};

/// For each slot.
struct ListBrickAtoms {
    gpu::DeviceSpan<const Int2> placeOfSlot;
    gpu::DeviceSpan<const int> starts;
    gpu::DeviceSpan<int> slots;
};

/// One block for each brick.
template <int order>
struct SpreadBricks {
    MeshView mesh;
    Bricks bricks;
};

/// One block for each brick.
template <int order>
struct GatherBricks {
    MeshView mesh;
    Bricks bricks;
};

/// Splines of any order. The items of a slot share its stencil along z, so that a wave's accesses are adjacent.
struct OnWholeGrid {
    MeshView mesh;
    int itemsPerSlot;
};

struct SpreadAtoms : OnWholeGrid {};
struct GatherAtoms : OnWholeGrid {};

}  // namespace wavemd::md
