#include <omp.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu/kernel.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/domain/kernels.hpp"

namespace wavemd::md {
namespace {

/// Calls give(place, take(place)).
template <class Take, class Give>
void moveEach(const MoveVectors& a, bool inParallel, Take take, Give give) {
    const int gapFirst = a.gapFirst;
    const int gapSize = a.gapSize;
    const int count = static_cast<int>(a.message.empty() ? a.toSlots.size() : a.message.size()) - gapSize;
#pragma omp parallel for if (inParallel) firstprivate(take, give, gapFirst, gapSize)
    for (int item = 0; item < count; ++item) {
        const int place = item < gapFirst ? item : item + gapSize;
        give(place, take(place));
    }
}

template <class Take>
void moveFrom(const MoveVectors& a, Take take) {
    const int* slots = gpu::rawPointer(a.toSlots);
    if (a.toSlots.empty()) {
        moveEach(a, true, take, [to = gpu::rawPointer(a.message)](int place, Float3 vector) { to[place] = vector; });
    } else if (!a.to.xq.empty()) {
        moveEach(a, true, take, [slots, xq = gpu::rawPointer(a.to.xq)](int place, Float3 position) {
            std::memcpy(&xq[slots[place]].x, &position.x, sizeof(position));
        });
    } else if (!a.to.forces.fixed.empty()) {
        moveEach(a, true, take, [&](int place, Float3 force) { addForce(a.to.forces, slots[place], force); });
    } else {
        // An atom comes back from several ranks. One thread without atomics is faster than many with them.
        moveEach(a, false, take, [slots, sums = gpu::rawPointer(a.to.forces.floats)](int place, Float3 force) {
            Float4& sum = sums[slots[place]];
            sum.x += force.x;
            sum.y += force.y;
            sum.z += force.z;
        });
    }
}

void moveVectorsOnCpu(const MoveVectors& a) {
    const int* slots = gpu::rawPointer(a.fromSlots);
    if (a.fromSlots.empty()) {
        moveFrom(a, [from = gpu::rawPointer(a.message)](int place) { return from[place]; });
    } else if (!a.from.xq.empty()) {
        moveFrom(a, [slots, xq = gpu::rawPointer(a.from.xq)](int place) { return xq[slots[place]].xyz(); });
    } else if (!a.from.forces.fixed.empty()) {
        moveFrom(a, [&](int place) { return takeForce(a.from.forces, slots[place]); });
    } else {
        moveFrom(a, [slots, sums = gpu::rawPointer(a.from.forces.floats)](int place) {
            return std::exchange(sums[slots[place]], {}).xyz();
        });
    }
}

/// A row is up to three runs of points that are neighbours in both the piece and the grid.
void moveRow(const MovePlanes& a, const PiecePlane& plane, int* points, int y) {
    int* ofPiece = points + std::ptrdiff_t{(plane.firstInPiece.x + y) % plane.size.x} * plane.size.y;
    int* ofGrid = &a.slab[(plane.plane * a.gridSize.x + (plane.firstInGrid.x + y) % a.gridSize.x) * a.gridSize.y];
    for (int z = 0, count = 0; z < plane.size.y; z += count) {
        const int inPiece = (plane.firstInPiece.y + z) % plane.size.y;
        const int inGrid = (plane.firstInGrid.y + z) % a.gridSize.y;
        count = std::min({plane.size.y - z, plane.size.y - inPiece, a.gridSize.y - inGrid});
        if (a.adds) {
            const int* from = ofPiece + inPiece;
            int* to = ofGrid + inGrid;
#pragma omp simd
            for (int k = 0; k < count; ++k) to[k] = static_cast<int>(0U + to[k] + from[k]);
        } else {
            std::copy_n(ofGrid + inGrid, count, ofPiece + inPiece);
        }
    }
}

/// A plane of the slab belongs to one thread.
void movePlanesOnCpu(const MovePlanes& a) {
#pragma omp parallel
    for (std::size_t k = 0; k < a.planes.size(); ++k) {
        const PiecePlane plane = a.planes[k];
        if (std::abs(plane.plane) % omp_get_num_threads() != omp_get_thread_num()) continue;
        int* points = &(plane.isOwn != 0 ? a.ownPiece : a.message)[plane.start];
        for (int y = 0; y < plane.size.x && plane.plane >= 0; ++y) moveRow(a, plane, points, y);
        if (a.adds && plane.isOwn != 0) std::fill_n(points, plane.size.x * plane.size.y, 0);
    }
}

const gpu::CpuTwin<MoveVectors> moveVectorsTwin(&moveVectorsOnCpu);
const gpu::CpuTwin<MovePlanes> movePlanesTwin(&movePlanesOnCpu);

}  // namespace
}  // namespace wavemd::md
