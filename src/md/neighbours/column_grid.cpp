#include "md/neighbours/column_grid.hpp"

#include <cmath>

#include "md/atoms/slots.hpp"

namespace wavemd::md {

ColumnGrid ColumnGrid::covering(const Tensor& box, int atoms, double density) {
    const auto cellsAlong = [](double length, double width) {
        return static_cast<int>(std::clamp(std::round(length / width), 1., 1e4));
    };
    double width = std::cbrt(clusterSize / density);  // a cluster is then about a cube
    while (cellsAlong(box.x.x, width) * cellsAlong(box.y.y, width) > mostColumns(atoms)) width *= 1.05;
    ColumnGrid grid{{cellsAlong(box.x.x, width), cellsAlong(box.y.y, width), 1}};

    constexpr double atomsPerBin = 4;  // ranking within a bin is quadratic
    const double columnArea = box.x.x * box.y.y / grid.columnCount();
    const int mostBins = 4 * atoms / grid.columnCount() + 1;
    grid.counts.z = std::min(cellsAlong(box.z.z, atomsPerBin / (density * columnArea)), mostBins);
    return grid;
}

}  // namespace wavemd::md
