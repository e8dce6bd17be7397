#include "gpu/loads_device.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/atoms/slots.hpp"
#include "md/domain/kernels.hpp"

namespace wavemd::md {
namespace {

struct WrapHomeBody {
    using Arguments = WrapHome;
    static WAVEMD_DEVICE void run(int slot, const WrapHome& a) {
        const Box<float> box = a.atoms.cell[0].box;
        const Float4 xq = a.atoms.xq[slot];
        const Float3 position = box.wrapped(xq.xyz());
        if (!(norm2(xq.xyz()) + norm2(position) < farAway * farAway / 4))
            raiseFault(a.atoms, FaultKind::notFinite, {a.atoms.atomOfSlot[slot]});
        a.atoms.xq[slot] = withW(position, xq.w);
        a.bins[slot] = a.grid.binAt(position, box);
    }
};

struct CountWorkBody {
    using Arguments = CountWork;
    static WAVEMD_DEVICE void run(int slot, const CountWork& a) {
        const int bin = a.bins[slot];
        int place = bin / a.binsInColumn;
        if (!a.pillarOfColumn.empty()) place = a.pillarOfColumn[place] * a.binsInColumn + bin % a.binsInColumn;
        gpu::atomicAdd(a.work[place], a.workOfAtom[slot]);
    }
};

struct RouteAtomsBody {
    using Arguments = RouteAtoms;
    static WAVEMD_DEVICE void run(int item, const RouteAtoms& a) {
        const int end = std::min((item + 1) * RouteAtoms::atomsPerItem, static_cast<int>(a.bins.size()));
        WAVEMD_NO_UNROLL
        for (int slot = item * RouteAtoms::atomsPerItem; slot < end; ++slot) {
            const Arrival arrival{a.atoms.atomOfSlot[slot], a.bins[slot], a.atoms.xq[slot].w, 0};
            const int column = arrival.bin / a.binsInColumn;
            const int z = arrival.bin % a.binsInColumn;
            int served = -1;
            WAVEMD_NO_UNROLL
            for (int k = a.needStarts[column]; k < a.needStarts[column + 1]; ++k) {
                const Need need = a.needs[k];
                if (need.region == served || z < need.low || z > need.high) continue;
                served = need.region;
                const int place = a.places[served * a.items + item]++;
                if (a.homeSlots.empty()) continue;
                a.homeSlots[place] = slot;
                a.leaving[place] = arrival;
            }
        }
    }
};

struct SettleArrivalsBody {
    using Arguments = SettleArrivals;
    static WAVEMD_DEVICE void run(int item, const SettleArrivals& a) {
        const int column = a.arrivals[item].bin / a.binsInColumn;
        const int z = a.arrivals[item].bin % a.binsInColumn;
        const int storey = a.pillarOfColumn[column] != a.pillar || z >= a.ceiling ? 2 : z < a.floor ? 0 : 1;
        a.arrivals[item].resides = storey == 1 ? 1 : 0;
        gpu::atomicAdd(a.atomsInStorey[SettleArrivals::storeys * column + storey], 1);
    }
};

struct MoveVectorsBody {
    using Arguments = MoveVectors;
    static WAVEMD_DEVICE void run(int item, const MoveVectors& a) {
        const int place = item < a.gapFirst ? item : item + a.gapSize;
        const Float3 vector = a.fromSlots.empty() ? a.message[place] : take(a.from, a.fromSlots[place]);
        if (a.toSlots.empty()) {
            a.message[place] = vector;
        } else if (const int slot = a.toSlots[place]; a.to.xq.empty()) {
            addForce(a.to.forces, slot, vector);
        } else {
            a.to.xq[slot] = withW(vector, a.to.xq[slot].w);
        }
    }
    static WAVEMD_DEVICE Float3 take(const VectorArray& from, int slot) {
        if (from.xq.empty()) return takeForce(from.forces, slot);
        const Float4 xq = from.xq[slot];
        return xq.xyz();
    }
};

struct ShiftHomeBody {
    using Arguments = ShiftHome;
    static WAVEMD_DEVICE void run(int place, const ShiftHome& a) {
        const int slot = a.places.slots[place];
        if (slot < 0) return;
        const Float4 made = a.made[slot];
        const Float4 due = a.due[slot];
        const Float4 xq = a.atoms.xq[slot];
        const Float4 velocity = a.places.velocities[place];
        a.made[slot] = a.due[slot] = {};
        a.atoms.xq[slot] = withW(xq.xyz() + due.xyz(), xq.w);
        a.places.velocities[place] = withW(velocity.xyz() + (made.xyz() + due.xyz()) * a.perDisplacement, velocity.w);
    }
};

struct ScaleCellBody {
    using Arguments = ScaleCell;
    static WAVEMD_DEVICE void run(int /*item*/, const ScaleCell& a) {
        const Mat3<float> whole = a.whole[0].reciprocal;
        a.piece[0].reciprocal = {scaled(whole.x, a.piecesInWhole), scaled(whole.y, a.piecesInWhole),
                                 scaled(whole.z, a.piecesInWhole)};
    }
};

struct MovePlanesBody {
    using Arguments = MovePlanes;
    static WAVEMD_DEVICE int wrapped(int index, int size) { return index >= size ? index - size : index; }
    static WAVEMD_DEVICE void run(int item, const MovePlanes& a) {
        const PiecePlane plane = a.planes[item / MovePlanes::itemsPerRow / a.mostRows];
        const int y = item / MovePlanes::itemsPerRow % a.mostRows;
        if (y >= plane.size.x) return;
        const int inPiece = plane.start + wrapped(plane.firstInPiece.x + y, plane.size.x) * plane.size.y;
        const int inGrid = (plane.plane * a.gridSize.x + wrapped(plane.firstInGrid.x + y, a.gridSize.x)) * a.gridSize.y;
        const gpu::DeviceSpan<int> piece = plane.isOwn != 0 ? a.ownPiece : a.message;
        const auto ofPiece = [&](int z) -> int& {
            return piece[inPiece + wrapped(plane.firstInPiece.y + z, plane.size.y)];
        };
        const auto ofGrid = [&](int z) -> int& {
            return a.slab[inGrid + wrapped(plane.firstInGrid.y + z, a.gridSize.y)];
        };
        const int first = item % MovePlanes::itemsPerRow;
        if (!a.adds) {
            return gpu::loadInBatches(
                first, plane.size.y, MovePlanes::itemsPerRow, [&](int z) { return ofGrid(z); },
                [&](int z, int value) { ofPiece(z) = value; });
        }
        gpu::loadInBatches(
            first, plane.size.y, MovePlanes::itemsPerRow, [&](int z) { return ofPiece(z); },
            [&](int z, int value) {
                if (value != 0 && plane.plane >= 0) gpu::atomicAdd(ofGrid(z), value);
                if (value != 0 && plane.isOwn != 0) ofPiece(z) = 0;
            });
    }
};

const gpu::Registration<WrapHomeBody> wrapHome("domain.wrap");
const gpu::Registration<CountWorkBody> countWork("domain.work");
const gpu::Registration<RouteAtomsBody> routeAtoms("domain.route");
const gpu::Registration<SettleArrivalsBody> settleArrivals("domain.settle");
const gpu::Registration<MoveVectorsBody> moveVectors("domain.vectors");
const gpu::Registration<ShiftHomeBody> shiftHome("domain.shift");
const gpu::Registration<ScaleCellBody> scaleCell("domain.cell");
const gpu::Registration<MovePlanesBody> movePlanes("domain.planes");

}  // namespace
}  // namespace wavemd::md
