#pragma once

#include "md/neighbours/column_grid.hpp"

// How many regions lie along x, y and z. A wish is -dd, or zeros.
namespace wavemd::md {

/// What the traffic between regions depends on.
struct Reach {
    Tensor box;
    double ofList = 0;  // nm
    double ofMesh = 0;  // nm beyond a region that its piece of the grid covers; 0 unless the regions' ranks do the FFT
};

bool canSplit(int regions, const Int3& wish, const ColumnGrid& grid);

/// Throws an Error that says how many fit.
Int3 chooseSplit(int regions, const Int3& wish, const ColumnGrid& grid, const Reach& reach);

}  // namespace wavemd::md
