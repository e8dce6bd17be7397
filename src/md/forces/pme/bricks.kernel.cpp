#include "md/forces/pme/mesh_device.hpp"

// Spreading and gathering with splines of the orders 3 to 6, through shared memory.
namespace wavemd::md {
namespace {

struct CountBrickAtomsBody {
    using Arguments = CountBrickAtoms;
    static WAVEMD_DEVICE void run(int slot, const Arguments& a) {
        const MeshAtom atom = meshAtom(a.mesh, meshReciprocal(a.mesh), slot);
        const int brick = a.bricks.holding(atom.cell);
        a.placeOfSlot[slot] = atom.weight == 0 ? Int2{-1, 0} : Int2{brick, gpu::atomicAdd(a.atomsInBrick[brick], 1)};
    }
};

struct ListBrickAtomsBody {
    using Arguments = ListBrickAtoms;
    static WAVEMD_DEVICE void run(int slot, const Arguments& a) {
        const Int2 place = a.placeOfSlot[slot];
        if (place.x >= 0) a.slots[a.starts[place.x] + place.y] = slot;
    }
};

constexpr int tileThreads = 256;

/// One block's view of its brick.
template <int order>
class Tile {
public:
    static constexpr int rim = order - 1 + 2 * Bricks::margin;
    static constexpr int sizeX = Bricks::cellsX + rim, sizeY = Bricks::cellsY + rim, sizeZ = Bricks::cellsZ + rim;
    static constexpr int plane = sizeY * sizeZ;
    static constexpr int points = sizeX * plane;

    static WAVEMD_DEVICE int index(int x, int y, int z) { return x * plane + y * sizeZ + z; }

    WAVEMD_DEVICE Tile(const gpu::Thread& thread, const MeshView& mesh, const Bricks& bricks)
        : first(bricks.starts[thread.block()]),
          end(bricks.starts[thread.block() + 1]),
          size_(mesh.size),
          origin_(bricks.tileOrigins[thread.block()]) {}

    /// Where an atom's stencil starts in the tile; -1 if the atom has left the margin.
    WAVEMD_DEVICE int stencilStart(const MeshAtom& atom) const {
        const int x = wrappedOnce(atom.cell.x - origin_.x, size_.x);
        const int y = wrappedOnce(atom.cell.y - origin_.y, size_.y);
        const int z = wrappedOnce(atom.cell.z - origin_.z, size_.z);
        return x + order <= sizeX && y + order <= sizeY && z + order <= sizeZ ? index(x, y, z) : -1;
    }

    /// Threads take whole lines along x, and call visit(index in the tile, index in the grid) for their points.
    template <class Visit>
    WAVEMD_DEVICE void forEachPoint(const gpu::Thread& thread, const Visit& visit) const {
        WAVEMD_UNROLL
        for (int firstLine = 0; firstLine < plane; firstLine += tileThreads) {
            if (const int line = firstLine + thread.inBlock(); line < plane) alongLine(line, visit);
        }
    }

    /// Calls visit(slot, atom) for the thread's atoms that have left the margin. They are rare, and in one loop with
    /// the others they would cost those registers, and on AMD the address space of their atomics.
    template <class Visit>
    WAVEMD_DEVICE void forEachStray(const gpu::Thread& thread, const MeshView& mesh, const Bricks& bricks,
                                    const Mat3<float>& reciprocal, const Visit& visit) const {
        WAVEMD_NO_UNROLL
        for (int member = first + thread.inBlock(); member < end; member += tileThreads) {
            const int slot = bricks.slots[member];
            const MeshAtom atom = meshAtom(mesh, reciprocal, slot);
            if (stencilStart(atom) < 0) visit(slot, atom);
        }
    }

    int first, end;  // of the brick's atoms in Bricks::slots

private:
    template <class Visit>
    WAVEMD_DEVICE void alongLine(int line, const Visit& visit) const {
        const auto wrapped = [](int point, int size) {
            point = wrappedOnce(point, size);
            while (point >= size) point -= size;  // a tile can be larger than the grid
            return point;
        };
        const int gridPlane = size_.y * size_.z;
        const int gridPoints = size_.x * gridPlane;
        int inGrid = wrapped(origin_.x, size_.x) * gridPlane + wrapped(origin_.y + line / sizeZ, size_.y) * size_.z +
                     wrapped(origin_.z + line % sizeZ, size_.z);
        WAVEMD_UNROLL
        for (int x = 0; x < sizeX; ++x) {
            visit(x * plane + line, inGrid);
            inGrid += gridPlane;
            if (inGrid >= gridPoints) inGrid -= gridPoints;
        }
    }

    Int3 size_, origin_;
};

struct BrickLaunch {
    static constexpr int blockSize = tileThreads;
    static constexpr bool startsEarly = true;
};
static_assert(BrickLaunch::startsEarly);  // nvcc does not count its use in a concept, and would call it unused

template <int order>
struct SpreadBricksBody : BrickLaunch {
    using Arguments = SpreadBricks<order>;
    using Shared = std::array<int, Tile<order>::points>;

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& a, Shared& density) {
        const Tile<order> tile(thread, a.mesh, a.bricks);
        if (tile.first == tile.end) return;
        const Mat3<float> reciprocal = meshReciprocal(a.mesh);
        tile.forEachPoint(thread, [&](int inTile, int /*inGrid*/) { density[inTile] = 0; });
        thread.syncBlock();
        bool hasStrays = false;
        WAVEMD_NO_UNROLL
        for (int member = tile.first + thread.inBlock(); member < tile.end; member += blockSize) {
            const MeshAtom atom = meshAtom(a.mesh, reciprocal, a.bricks.slots[member]);
            if (const int start = tile.stencilStart(atom); start >= 0) {
                spreadStencil(order, splinesOf<order>(atom), atom.weight * a.mesh.toFixed,
                              [&](int x, int y, int z, int value) {
                                  gpu::atomicAdd(density[start + Tile<order>::index(x, y, z)], value);
                              });
            } else {
                hasStrays = true;
            }
        }
        thread.syncBlock();
        tile.forEachPoint(thread, [&](int inTile, int inGrid) {
            if (density[inTile] != 0) gpu::atomicAdd(a.mesh.density[inGrid], density[inTile]);
        });
        if (!hasStrays) return;
        tile.forEachStray(thread, a.mesh, a.bricks, reciprocal, [&](int /*slot*/, const MeshAtom& atom) {
            spreadOnGrid(a.mesh, atom, order, splinesOf<order>(atom));
        });
    }
};

template <int order>
struct GatherBricksBody : BrickLaunch {
    using Arguments = GatherBricks<order>;
    static constexpr int blocksPerMultiprocessor = order <= 4 ? 4 : 2;
    struct Shared {
        std::array<float, Tile<order>::points> potential;
        Mat3<float> reciprocal;  // there are no registers to spare for it
    };

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& a, Shared& shared) {
        const Tile<order> tile(thread, a.mesh, a.bricks);
        if (tile.first == tile.end) return;
        // The first atom is on its way while the tile is read.
        int member = tile.first + thread.inBlock();
        int slot = a.bricks.slots[std::min(member, tile.end - 1)];
        tile.forEachPoint(thread, [&](int inTile, int inGrid) { shared.potential[inTile] = a.mesh.potential[inGrid]; });
        Float4 xw = positionAndWeight(a.mesh, slot);
        if (thread.inBlock() == 0) shared.reciprocal = meshReciprocal(a.mesh);
        thread.syncBlock();
        bool hasStrays = false;
        WAVEMD_NO_UNROLL
        while (member < tile.end) {
            const MeshAtom atom = meshAtom(a.mesh, shared.reciprocal, xw);
            if (const int start = tile.stencilStart(atom); start >= 0) {
                const Float3 gradient = stencilGradient(order, splinesOf<order>(atom), [&](int x, int y, int z) {
                    return shared.potential[start + Tile<order>::index(x, y, z)];
                });
                addForce(a.mesh.atoms.forces, slot, meshForce(a.mesh, shared.reciprocal, atom, gradient));
            } else {
                hasStrays = true;
            }
            member += blockSize;
            if (member >= tile.end) break;
            slot = a.bricks.slots[member];
            xw = positionAndWeight(a.mesh, slot);
        }
        if (!hasStrays) return;
        Tile<order>(thread, a.mesh, a.bricks)
            .forEachStray(thread, a.mesh, a.bricks, shared.reciprocal, [&](int stray, const MeshAtom& atom) {
                const Float3 gradient = gradientOnGrid(a.mesh, atom, order, splinesOf<order>(atom));
                addForce(a.mesh.atoms.forces, stray, meshForce(a.mesh, shared.reciprocal, atom, gradient));
            });
    }
};

const gpu::Registration<CountBrickAtomsBody> countBrickAtoms("pme.count-bricks");
const gpu::Registration<ListBrickAtomsBody> listBrickAtoms("pme.list-bricks");
const gpu::Registration<SpreadBricksBody<3>> spreadOrder3("pme.spread.order-3");
const gpu::Registration<SpreadBricksBody<4>> spreadBricks("pme.spread");
const gpu::Registration<SpreadBricksBody<5>> spreadOrder5("pme.spread.order-5");
const gpu::Registration<SpreadBricksBody<6>> spreadOrder6("pme.spread.order-6");
const gpu::Registration<GatherBricksBody<3>> gatherOrder3("pme.gather.order-3");
const gpu::Registration<GatherBricksBody<4>> gatherBricks("pme.gather");
const gpu::Registration<GatherBricksBody<5>> gatherOrder5("pme.gather.order-5");
const gpu::Registration<GatherBricksBody<6>> gatherOrder6("pme.gather.order-6");

}  // namespace
}  // namespace wavemd::md
