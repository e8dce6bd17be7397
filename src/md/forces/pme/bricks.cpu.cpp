// The cpu device's spreading and gathering for the orders 3 to 6. Its caches hold the grid, so it needs no bricks: each
// row of a stencil is one or two SIMD operations on the grid itself.

#include <omp.h>

#include "gpu/host/simd_targets.hpp"
#include "md/atoms/slots.hpp"
#include "md/forces/pme/mesh_device.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/forces/pme/bricks.cpu.cpp"
#include <hwy/foreach_target.h>

#include "gpu/host/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

using namespace gpu::HWY_NAMESPACE;

using RowTag = hn::CappedTag<float, 4>;
using Row = std::array<float, 4>;
constexpr int rowStep = static_cast<int>(hn::MaxLanes(RowTag()));
constexpr int batchSize = 32;

/// The atoms of consecutive slots as the mesh sees them, worked out a register at a time.
template <int order>
class AtomBatch {
public:
    static constexpr int quads = (order + 3) / 4;
    static constexpr int rowLength = 4 * quads;  // with zeros past the order

    explicit AtomBatch(const MeshView& mesh) : mesh_(&mesh), reciprocal_(meshReciprocal(mesh)) {}

    /// Slots beyond the last get the weight 0. Returns false if it finds nothing to do, as in the halo of a region.
    bool load(int firstSlot) {
        const int count = std::min(batchSize, static_cast<int>(mesh_->atoms.xq.size()) - firstSlot);
        const int* atoms = gpu::rawPointer(mesh_->atoms.atomOfSlot) + firstSlot;
        if (std::all_of(atoms, atoms + count, [](int atom) { return atom < 0; })) return false;
        const Float4* xq = gpu::rawPointer(mesh_->atoms.xq) + firstSlot;
        if (count < batchSize) {
            std::copy_n(xq, count, lastSlots_.begin());
            xq = lastSlots_.data();
        }
        const Mat3<float>& r = reciprocal_;
        for (int k = 0; k < batchSize; k += laneCount) {
            const std::array<Lanes, 4> parts = loadComponents(xq + k);
            parts[3].storeAt(&charges_[k]);
            locate(0, k, parts[0] * r.x.x + parts[1] * r.y.x + parts[2] * r.z.x);
            locate(1, k, parts[1] * r.y.y + parts[2] * r.z.y);
            locate(2, k, parts[2] * r.z.z);
        }
        if (mesh_->weightOfAtom.empty()) {
#pragma omp simd
            for (int k = 0; k < count; ++k) charges_[k] = atoms[k] < 0 ? 0 : charges_[k];
        } else {
            for (int k = 0; k < count; ++k) charges_[k] = atoms[k] < 0 ? 0 : mesh_->weightOfAtom[atoms[k]];
        }
        return true;
    }

    template <bool withSlopes>
    void evaluateSplines() {
        for (int axis = 0; axis < 3; ++axis) {
            for (int k = 0; k < batchSize; k += laneCount) {
                const Spline<Lanes, order> spline = splineOf<order>(Lanes::at(&fractions_[axis][k]));
                HWY_UNROLL(2)
                for (int quad = 0; quad < quads; ++quad) {
                    storeComponents(quadOf(spline.weights, quad), weights_[quad][axis][k].data());
                    if (withSlopes) storeComponents(quadOf(spline.slopes, quad), slopes_[quad][axis][k].data());
                }
            }
        }
    }

    MeshAtom atom(int k) const { return {.cell = {cells_[0][k], cells_[1][k], cells_[2][k]}, .weight = charges_[k]}; }
    /// The points of a quad are adjacent in memory.
    const float& weight(int axis, int k, int point) const { return weights_[point / 4][axis][k][point % 4]; }
    const float& slope(int axis, int k, int point) const { return slopes_[point / 4][axis][k][point % 4]; }

    Spline<float, order> spline(int axis, int k) const {
        Spline<float, order> result{};
        for (int point = 0; point < order; ++point) {
            result.weights[point] = weight(axis, k, point);
            result.slopes[point] = slope(axis, k, point);
        }
        return result;
    }

    const Mat3<float>& reciprocal() const { return reciprocal_; }

private:
    static std::array<Lanes, 4> quadOf(const std::array<Lanes, order>& values, int quad) {
        const auto at = [&](int point) { return point < order ? values[point] : Lanes(); };
        return {at(4 * quad), at(4 * quad + 1), at(4 * quad + 2), at(4 * quad + 3)};
    }

    /// The bounds also hold a position that is not finite inside the grid.
    void locate(int axis, int k, const Lanes& inBox) {
        const int size = mesh_->size[axis];
        const Lanes cells = (inBox - Lanes(hn::Floor(inBox.v))) * static_cast<float>(size);
        const auto cell =
            hn::Min(hn::Max(hn::ConvertTo(IntTag(), cells.v), hn::Zero(IntTag())), hn::Set(IntTag(), size - 1));
        hn::StoreU(cell, IntTag(), &cells_[axis][k]);
        (cells - Lanes(hn::ConvertTo(FloatTag(), cell))).storeAt(&fractions_[axis][k]);
    }

    template <class T>
    using PerAxis = std::array<std::array<T, batchSize>, 3>;

    const MeshView* mesh_;
    Mat3<float> reciprocal_;
    std::array<Float4, batchSize> lastSlots_{};
    std::array<float, batchSize> charges_{};
    PerAxis<int> cells_{};
    PerAxis<float> fractions_{};
    std::array<PerAxis<Row>, quads> weights_{}, slopes_{};
};

/// The places of a stencil along an axis, times a stride.
template <int order>
std::array<int, order> stencilLine(int first, int size, int stride) {
    std::array<int, order> places{};
    HWY_UNROLL(6)
    for (int k = 0; k < order; ++k) places[k] = (first + k < size ? first + k : first + k - size) * stride;
    return places;
}

/// The planes of the grid that one thread writes.
struct Planes {
    int first, end;

    bool hold(int plane) const { return plane >= first && plane < end; }
    bool meet(int low, int high, int size) const { return (high >= first && low < end) || high - size >= first; }
};

template <int order>
void spreadAtom(const MeshView& mesh, const AtomBatch<order>& batch, int k, const Planes& planes) {
    const MeshAtom atom = batch.atom(k);
    const Int3 size = mesh.size;
    const auto xs = stencilLine<order>(atom.cell.x, size.x, 1);
    const auto ys = stencilLine<order>(atom.cell.y, size.y, size.z);
    constexpr hn::RebindToSigned<RowTag> intRow;
    const auto offset = hn::Set(RowTag(), roundingOffset);
    HWY_UNROLL(6)
    for (int x = 0; x < order; ++x) {
        if (!planes.hold(xs[x])) continue;
        int* plane = gpu::rawPointer(mesh.density) + static_cast<std::ptrdiff_t>(xs[x]) * size.y * size.z;
        const float inPlane = atom.weight * mesh.toFixed * batch.weight(0, k, x);
        if (atom.cell.z + batch.rowLength > size.z) {
            const auto zs = stencilLine<order>(atom.cell.z, size.z, 1);
            for (int point = 0; point < order * order; ++point) {
                plane[ys[point / order] + zs[point % order]] +=
                    roundedProduct(inPlane * batch.weight(1, k, point / order), batch.weight(2, k, point % order));
            }
            continue;
        }
        for (int z = 0; z < order; z += rowStep) {
            const auto row = hn::Mul(hn::LoadU(RowTag(), &batch.weight(2, k, z)), hn::Set(RowTag(), inPlane));
            HWY_UNROLL(6)
            for (int y = 0; y < order; ++y) {
                int* points = plane + ys[y] + atom.cell.z + z;
                const auto shifted = hn::MulAdd(row, hn::Set(RowTag(), batch.weight(1, k, y)), offset);
                const auto values = hn::Sub(hn::BitCast(intRow, shifted), hn::BitCast(intRow, offset));
                hn::StoreU(hn::Add(hn::LoadU(intRow, points), values), intRow, points);
            }
        }
    }
}

/// Every thread looks at every atom, so that no two write the same point.
template <int order>
HWY_FLATTEN void spreadOnPlanes(const MeshView& view, int firstPlane, int endPlane) {
    const MeshView mesh = view;  // stores to the grid cannot alias a copy
    const Planes planes{firstPlane, endPlane};
    AtomBatch<order> batch(mesh);
    for (int slot = 0; slot < static_cast<int>(mesh.atoms.xq.size()); slot += batchSize) {
        if (!batch.load(slot)) continue;
        bool hasSplines = false;
        for (int turn = 0; turn < batchSize; ++turn) {
            // The clusters take turns, since a load waits long for a store that it partly overlaps.
            const int k = turn * clusterSize % batchSize + turn * clusterSize / batchSize;
            const int low = batch.atom(k).cell.x;
            if (batch.atom(k).weight == 0 || !planes.meet(low, low + order - 1, mesh.size.x)) continue;
            if (!std::exchange(hasSplines, true)) batch.template evaluateSplines<false>();
            spreadAtom(mesh, batch, k, planes);
        }
    }
}

template <int order>
Float3 gradientAt(const MeshView& mesh, const AtomBatch<order>& batch, int k) {
    const MeshAtom atom = batch.atom(k);
    const Int3 size = mesh.size;
    const auto xs = stencilLine<order>(atom.cell.x, size.x, size.y * size.z);
    const auto ys = stencilLine<order>(atom.cell.y, size.y, size.z);
    const float* potential = gpu::rawPointer(mesh.potential);
    if (atom.cell.z + batch.rowLength > size.z) {
        const auto zs = stencilLine<order>(atom.cell.z, size.z, 1);
        const Vec3<Spline<float, order>> splines{batch.spline(0, k), batch.spline(1, k), batch.spline(2, k)};
        return stencilGradient(order, splines, [&](int x, int y, int z) { return potential[xs[x] + ys[y] + zs[z]]; });
    }
    constexpr RowTag tag;
    Float3 gradient;
    for (int z = 0; z < order; z += rowStep) {
        auto byX = hn::Zero(tag);
        auto byY = byX;
        auto values = byX;
        HWY_UNROLL(6)
        for (int x = 0; x < order; ++x) {
            auto plane = hn::Zero(tag);
            auto planeByY = plane;
            HWY_UNROLL(6)
            for (int y = 0; y < order; ++y) {
                const auto row = hn::LoadU(tag, potential + xs[x] + ys[y] + atom.cell.z + z);
                plane = hn::MulAdd(row, hn::Set(tag, batch.weight(1, k, y)), plane);
                planeByY = hn::MulAdd(row, hn::Set(tag, batch.slope(1, k, y)), planeByY);
            }
            byX = hn::MulAdd(plane, hn::Set(tag, batch.slope(0, k, x)), byX);
            byY = hn::MulAdd(planeByY, hn::Set(tag, batch.weight(0, k, x)), byY);
            values = hn::MulAdd(plane, hn::Set(tag, batch.weight(0, k, x)), values);
        }
        const auto weights = hn::LoadU(tag, &batch.weight(2, k, z));
        gradient += {hn::GetLane(hn::SumOfLanes(tag, hn::Mul(byX, weights))),
                     hn::GetLane(hn::SumOfLanes(tag, hn::Mul(byY, weights))),
                     hn::GetLane(hn::SumOfLanes(tag, hn::Mul(values, hn::LoadU(tag, &batch.slope(2, k, z)))))};
    }
    return gradient;
}

template <int order>
HWY_FLATTEN void gatherBatches(const MeshView& view, int firstBatch, int endBatch) {
    const MeshView mesh = view;
    AtomBatch<order> batch(mesh);
    for (int slot = firstBatch * batchSize; slot < endBatch * batchSize; slot += batchSize) {
        if (!batch.load(slot)) continue;
        batch.template evaluateSplines<true>();
        for (int k = 0; k < batchSize; ++k) {
            if (batch.atom(k).weight == 0) continue;
            const Float3 force = meshForce(mesh, batch.reciprocal(), batch.atom(k), gradientAt(mesh, batch, k));
            if (mesh.atoms.forces.fixed.empty()) {
                Float4& sum = mesh.atoms.forces.floats[slot + k];  // no other thread has this slot
                sum = withW(sum.xyz() + force, sum.w);
            } else {
                addForce(mesh.atoms.forces, slot + k, force);
            }
        }
    }
}

void spreadShare(const MeshView& mesh, int firstPlane, int endPlane) {
    constexpr std::array ofOrder{&spreadOnPlanes<3>, &spreadOnPlanes<4>, &spreadOnPlanes<5>, &spreadOnPlanes<6>};
    ofOrder.at(mesh.order - Bricks::lowestOrder)(mesh, firstPlane, endPlane);
}

void gatherShare(const MeshView& mesh, int firstBatch, int endBatch) {
    constexpr std::array ofOrder{&gatherBatches<3>, &gatherBatches<4>, &gatherBatches<5>, &gatherBatches<6>};
    ofOrder.at(mesh.order - Bricks::lowestOrder)(mesh, firstBatch, endBatch);
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemd::md {
namespace {

HWY_EXPORT(spreadShare);
HWY_EXPORT(gatherShare);

/// Gives each thread an equal range of `count`.
void inEqualShares(void (*work)(const MeshView&, int, int), const MeshView& mesh, std::size_t count) {
#pragma omp parallel
    {
        const auto start = [&](int thread) { return static_cast<int>(count * thread / omp_get_num_threads()); };
        const int thread = omp_get_thread_num();
        if (start(thread) < start(thread + 1)) work(mesh, start(thread), start(thread + 1));
    }
}

template <int order>
void spreadOnCpu(const SpreadBricks<order>& a) {
    inEqualShares(HWY_DYNAMIC_DISPATCH(spreadShare), a.mesh, a.mesh.size.x);
}

template <int order>
void gatherOnCpu(const GatherBricks<order>& a) {
    constexpr int batchSize = HWY_NAMESPACE::batchSize;
    inEqualShares(HWY_DYNAMIC_DISPATCH(gatherShare), a.mesh, (a.mesh.atoms.xq.size() + batchSize - 1) / batchSize);
}

template <int order>
struct Twins {
    gpu::CpuTwin<SpreadBricks<order>> spread{&spreadOnCpu<order>};
    gpu::CpuTwin<GatherBricks<order>> gather{&gatherOnCpu<order>};
};

const Twins<3> order3;
const Twins<4> order4;
const Twins<5> order5;
const Twins<6> order6;

}  // namespace
}  // namespace wavemd::md
#endif
