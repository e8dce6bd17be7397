#include <omp.h>

#include <algorithm>
#include <cstring>

#include "gpu/kernel.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/domain/kernels.hpp"

namespace wavemd::md {
namespace {

void moveVectorsOnCpu(const MoveVectors& a) {
    using enum MoveVectors::Way;
    const auto forEach = [&](bool inParallel, auto move) {
        const int* slots = gpu::rawPointer(a.slots);
        Float3* message = gpu::rawPointer(a.message);
        const std::size_t count = a.message.size();
#pragma omp parallel for if (inParallel) firstprivate(slots, message, move)
        for (std::size_t item = 0; item < count; ++item) move(slots[item], message[item]);
    };
    Float4* xq = gpu::rawPointer(a.xq);
    Float4* floats = gpu::rawPointer(a.forces.floats);
    if (a.way == packPositions) {
        forEach(true, [xq](int slot, Float3& sent) { std::memcpy(&sent.x, &xq[slot].x, sizeof(sent)); });
    } else if (a.way == unpackPositions) {
        forEach(true, [xq](int slot, Float3& sent) { std::memcpy(&xq[slot].x, &sent.x, sizeof(sent)); });
    } else if (!a.forces.fixed.empty()) {
        forEach(true, [&](int slot, Float3& sent) {
            a.way == packForces ? void(sent = takeForce(a.forces, slot)) : addForce(a.forces, slot, sent);
        });
    } else if (a.way == packForces) {
        forEach(true, [floats](int slot, Float3& sent) {
            std::memcpy(&sent.x, &floats[slot].x, sizeof(sent));
            floats[slot] = {};
        });
    } else {
        // An atom comes back from several ranks. One thread without atomics is faster than many with them.
        forEach(false, [floats](int slot, Float3& sent) {
            const Float3 force = sent;
            floats[slot].x += force.x;
            floats[slot].y += force.y;
            floats[slot].z += force.z;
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

/// The lines of a rank are neighbours in each plane, and in its message.
void moveLinesOnCpu(const MoveLines& a) {
    const std::size_t planeSize = a.routes.size();
#pragma omp parallel for
    for (std::size_t plane = 0; plane < a.message.size() / planeSize; ++plane) {
        for (std::size_t place = 0; place < planeSize; place += a.routes[place].y) {
            const Int2 route = a.routes[place];
            Float2* sent = &a.message[route.x + plane * route.y];
            Float2* own = &a.spectrum[plane * planeSize + place];
            a.packs ? std::copy_n(own, route.y, sent) : std::copy_n(sent, route.y, own);
        }
    }
}

const gpu::CpuTwin<MoveVectors> moveVectorsTwin(&moveVectorsOnCpu);
const gpu::CpuTwin<MovePlanes> movePlanesTwin(&movePlanesOnCpu);
const gpu::CpuTwin<MoveLines> moveLinesTwin(&moveLinesOnCpu);

}  // namespace
}  // namespace wavemd::md
