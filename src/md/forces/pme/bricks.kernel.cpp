#include "md/forces/pme/mesh_device.hpp"

// Spreading and gathering with cubic splines, through shared memory.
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

constexpr int tilePlane = Bricks::tileY * Bricks::tileZ;
constexpr int tilePoints = Bricks::tileX * tilePlane;
constexpr int tileThreads = 256;
static_assert(tilePlane <= tileThreads);

WAVEMD_DEVICE int tileIndex(int x, int y, int z) { return x * tilePlane + y * Bricks::tileZ + z; }

/// One block's view of its brick.
class Tile {
public:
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
        return x + 3 < Bricks::tileX && y + 3 < Bricks::tileY && z + 3 < Bricks::tileZ ? tileIndex(x, y, z) : -1;
    }

    /// Each thread takes one line along x, and calls visit(index in the tile, index in the grid) for its points.
    template <class Visit>
    WAVEMD_DEVICE void forEachPoint(const gpu::Thread& thread, const Visit& visit) const {
        const int line = thread.inBlock();
        if (line >= tilePlane) return;
        const auto wrapped = [](int index, int size) {
            index = wrappedOnce(index, size);
            while (index >= size) index -= size;  // a tile can be larger than the grid
            return index;
        };
        const int gridPlane = size_.y * size_.z;
        const int gridPoints = size_.x * gridPlane;
        int inGrid = wrapped(origin_.x, size_.x) * gridPlane +
                     wrapped(origin_.y + line / Bricks::tileZ, size_.y) * size_.z +
                     wrapped(origin_.z + line % Bricks::tileZ, size_.z);
        WAVEMD_UNROLL
        for (int x = 0; x < Bricks::tileX; ++x) {
            visit(x * tilePlane + line, inGrid);
            inGrid += gridPlane;
            if (inGrid >= gridPoints) inGrid -= gridPoints;
        }
    }

    int first, end;  // of the brick's atoms in Bricks::slots

private:
    Int3 size_, origin_;
};

struct SpreadBricksBody {
    using Arguments = SpreadBricks;
    static constexpr int blockSize = tileThreads;
    static constexpr bool startsEarly = true;
    using Shared = std::array<int, tilePoints>;

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& a, Shared& density) {
        const Tile tile(thread, a.mesh, a.bricks);
        if (tile.first == tile.end) return;
        const Mat3<float> reciprocal = meshReciprocal(a.mesh);
        tile.forEachPoint(thread, [&](int inTile, int /*inGrid*/) { density[inTile] = 0; });
        thread.syncBlock();
        WAVEMD_NO_UNROLL
        for (int member = tile.first + thread.inBlock(); member < tile.end; member += blockSize) {
            const MeshAtom atom = meshAtom(a.mesh, reciprocal, a.bricks.slots[member]);
            const auto splines = cubicSplines(atom);
            if (const int start = tile.stencilStart(atom); start >= 0) {
                spreadStencil(4, splines, atom.weight * a.mesh.toFixed, [&](int x, int y, int z, int value) {
                    gpu::atomicAdd(density[start + tileIndex(x, y, z)], value);
                });
            } else {
                spreadOnGrid(a.mesh, atom, 4, splines);
            }
        }
        thread.syncBlock();
        tile.forEachPoint(thread, [&](int inTile, int inGrid) {
            if (density[inTile] != 0) gpu::atomicAdd(a.mesh.density[inGrid], density[inTile]);
        });
    }
};

struct GatherBricksBody {
    using Arguments = GatherBricks;
    static constexpr int blockSize = tileThreads;
    static constexpr bool startsEarly = true;
    static constexpr int blocksPerMultiprocessor = 4;
    struct Shared {
        std::array<float, tilePoints> potential;
        Mat3<float> reciprocal;  // there are no registers to spare for it
    };

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& a, Shared& shared) {
        const Tile tile(thread, a.mesh, a.bricks);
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
                const Float3 gradient = stencilGradient(4, cubicSplines(atom), [&](int x, int y, int z) {
                    return shared.potential[start + tileIndex(x, y, z)];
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
        if (hasStrays) gatherStrays(thread, a, shared.reciprocal);
    }

    /// The atoms that have left the tile. In the loop above, they would make the others spill registers.
    static WAVEMD_DEVICE void gatherStrays(const gpu::Thread& thread, const Arguments& a,
                                           const Mat3<float>& reciprocal) {
        const Tile tile(thread, a.mesh, a.bricks);
        WAVEMD_NO_UNROLL
        for (int member = tile.first + thread.inBlock(); member < tile.end; member += blockSize) {
            const int slot = a.bricks.slots[member];
            const MeshAtom atom = meshAtom(a.mesh, reciprocal, slot);
            if (tile.stencilStart(atom) >= 0) continue;
            const Float3 gradient = gradientOnGrid(a.mesh, atom, 4, cubicSplines(atom));
            addForce(a.mesh.atoms.forces, slot, meshForce(a.mesh, reciprocal, atom, gradient));
        }
    }
};

const gpu::Registration<CountBrickAtomsBody> countBrickAtoms("pme.count-bricks");
const gpu::Registration<ListBrickAtomsBody> listBrickAtoms("pme.list-bricks");
const gpu::Registration<SpreadBricksBody> spreadBricks("pme.spread");
const gpu::Registration<GatherBricksBody> gatherBricks("pme.gather");

}  // namespace
}  // namespace wavemd::md
