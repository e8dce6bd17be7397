#include <omp.h>

#include <algorithm>

#include "gpu/kernel.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/domain/kernels.hpp"

namespace wavemd::md {
namespace {

void moveVectorsOnCpu(const MoveVectors& a) {
    const auto forEach = [&](bool inParallel, const auto& move) {
#pragma omp parallel for if (inParallel)
        for (std::size_t item = 0; item < a.message.size(); ++item) move(a.slots[item], a.message[item]);
    };
    if (a.way == MoveVectors::Way::packPositions) {
        forEach(true, [xq = a.xq](int slot, Float3& sent) { sent = xq[slot].xyz(); });
    } else if (a.way == MoveVectors::Way::unpackPositions) {
        forEach(true, [xq = a.xq](int slot, Float3& sent) { xq[slot] = withW(sent, xq[slot].w); });
    } else if (!a.forces.fixed.empty()) {
        const bool takes = a.way == MoveVectors::Way::packForces;
        forEach(true, [&](int slot, Float3& sent) {
            takes ? void(sent = takeForce(a.forces, slot)) : addForce(a.forces, slot, sent);
        });
    } else if (a.way == MoveVectors::Way::packForces) {
        forEach(true,
                [floats = a.forces.floats](int slot, Float3& sent) { sent = std::exchange(floats[slot], {}).xyz(); });
    } else {
        // An atom comes back from several ranks. One thread without atomics is faster than many with them.
        forEach(false, [floats = a.forces.floats](int slot, Float3& sent) {
            floats[slot] = withW(floats[slot].xyz() + sent, 0);
        });
    }
}

/// A row is up to three runs of points that are neighbours in both the piece and the grid.
void moveRow(const MovePlanes& a, const PiecePlane& plane, int y) {
    int* ofPiece = &a.message[plane.start + (plane.firstInPiece.x + y) % plane.size.x * plane.size.y];
    int* ofGrid = &a.slab[(plane.plane * a.gridSize.x + (plane.firstInGrid.x + y) % a.gridSize.x) * a.gridSize.y];
    for (int z = 0, count = 0; z < plane.size.y; z += count) {
        const int inPiece = (plane.firstInPiece.y + z) % plane.size.y;
        const int inGrid = (plane.firstInGrid.y + z) % a.gridSize.y;
        count = std::min({plane.size.y - z, plane.size.y - inPiece, a.gridSize.y - inGrid});
        if (a.adds) {
            std::transform(ofPiece + inPiece, ofPiece + inPiece + count, ofGrid + inGrid, ofGrid + inGrid,
                           std::plus<unsigned>());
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
        if (plane.plane % omp_get_num_threads() != omp_get_thread_num()) continue;
        for (int y = 0; y < plane.size.x; ++y) moveRow(a, plane, y);
    }
}

void moveLinesOnCpu(const MoveLines& a) {
    const std::size_t planeSize = a.routes.size();
#pragma omp parallel for
    for (std::size_t plane = 0; plane < a.message.size() / planeSize; ++plane) {
        for (std::size_t place = 0; place < planeSize; ++place) {
            Float2& sent = a.message[a.routes[place].x + plane * a.routes[place].y];
            Float2& own = a.spectrum[plane * planeSize + place];
            a.packs ? sent = own : own = sent;
        }
    }
}

const gpu::CpuTwin<MoveVectors> moveVectorsTwin(&moveVectorsOnCpu);
const gpu::CpuTwin<MovePlanes> movePlanesTwin(&movePlanesOnCpu);
const gpu::CpuTwin<MoveLines> moveLinesTwin(&moveLinesOnCpu);

}  // namespace
}  // namespace wavemd::md
