// The cpu device's spreading and gathering with cubic splines. Its caches hold the grid, so it needs no bricks: each
// row of a stencil is one SIMD operation on the grid itself.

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
class AtomBatch {
public:
    explicit AtomBatch(const MeshView& mesh) : mesh_(&mesh), reciprocal_(meshReciprocal(mesh)) {}

    /// Slots beyond the last get the weight 0.
    void load(int firstSlot) {
        const int count = std::min(batchSize, static_cast<int>(mesh_->atoms.xq.size()) - firstSlot);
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
        for (int k = 0; k < count && !mesh_->weightOfAtom.empty(); ++k) {
            const int atom = mesh_->atoms.atomOfSlot[firstSlot + k];
            charges_[k] = atom < 0 ? 0 : mesh_->weightOfAtom[atom];
        }
    }

    template <bool withSlopes>
    void evaluateSplines() {
        for (int axis = 0; axis < 3; ++axis) {
            for (int k = 0; k < batchSize; k += laneCount) {
                const Spline<Lanes, 4> spline = cubicSpline(Lanes::at(&fractions_[axis][k]));
                storeComponents(spline.weights, weights_[axis][k].data());
                if (withSlopes) storeComponents(spline.slopes, slopes_[axis][k].data());
            }
        }
    }

    MeshAtom atom(int k) const { return {.cell = {cells_[0][k], cells_[1][k], cells_[2][k]}, .weight = charges_[k]}; }
    const Row& weights(int axis, int k) const { return weights_[axis][k]; }
    const Row& slopes(int axis, int k) const { return slopes_[axis][k]; }
    const Mat3<float>& reciprocal() const { return reciprocal_; }

private:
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
    PerAxis<Row> weights_{}, slopes_{};
};

/// The four places of a stencil along an axis, times a stride.
inline std::array<int, 4> stencilLine(int first, int size, int stride) {
    const auto at = [&](int k) { return (first + k < size ? first + k : first + k - size) * stride; };
    return {at(0), at(1), at(2), at(3)};
}

/// The planes of the grid that one thread writes.
struct Planes {
    int first, end;

    bool hold(int plane) const { return plane >= first && plane < end; }
    bool meet(int cell, int size) const { return (cell + 3 >= first && cell < end) || cell + 3 - size >= first; }
};

inline void spreadAtom(const MeshView& mesh, const AtomBatch& batch, int k, const Planes& planes) {
    const MeshAtom atom = batch.atom(k);
    const Int3 size = mesh.size;
    const std::array<int, 4> xs = stencilLine(atom.cell.x, size.x, 1);
    const std::array<int, 4> ys = stencilLine(atom.cell.y, size.y, size.z);
    const Row& alongZ = batch.weights(2, k);
    constexpr hn::RebindToSigned<RowTag> intRow;
    const auto offset = hn::Set(RowTag(), roundingOffset);
    HWY_UNROLL(4)
    for (int x = 0; x < 4; ++x) {
        if (!planes.hold(xs[x])) continue;
        int* plane = gpu::rawPointer(mesh.density) + static_cast<std::ptrdiff_t>(xs[x]) * size.y * size.z;
        const float inPlane = atom.weight * mesh.toFixed * batch.weights(0, k)[x];
        if (atom.cell.z + 4 > size.z) {
            const std::array<int, 4> zs = stencilLine(atom.cell.z, size.z, 1);
            for (int point = 0; point < 16; ++point) {
                plane[ys[point / 4] + zs[point % 4]] +=
                    roundedProduct(inPlane * batch.weights(1, k)[point / 4], alongZ[point % 4]);
            }
            continue;
        }
        for (int z = 0; z < 4; z += rowStep) {
            const auto row = hn::Mul(hn::LoadU(RowTag(), &alongZ[z]), hn::Set(RowTag(), inPlane));
            HWY_UNROLL(4)
            for (int y = 0; y < 4; ++y) {
                int* points = plane + ys[y] + atom.cell.z + z;
                const auto shifted = hn::MulAdd(row, hn::Set(RowTag(), batch.weights(1, k)[y]), offset);
                const auto values = hn::Sub(hn::BitCast(intRow, shifted), hn::BitCast(intRow, offset));
                hn::StoreU(hn::Add(hn::LoadU(intRow, points), values), intRow, points);
            }
        }
    }
}

/// Every thread looks at every atom, so that no two write the same point.
HWY_FLATTEN void spreadOnPlanes(const MeshView& view, int firstPlane, int endPlane) {
    const MeshView mesh = view;  // stores to the grid cannot alias a copy
    const Planes planes{firstPlane, endPlane};
    AtomBatch batch(mesh);
    for (int slot = 0; slot < static_cast<int>(mesh.atoms.xq.size()); slot += batchSize) {
        batch.load(slot);
        bool hasSplines = false;
        for (int turn = 0; turn < batchSize; ++turn) {
            // The clusters take turns, since a load waits long for a store that it partly overlaps.
            const int k = turn * clusterSize % batchSize + turn * clusterSize / batchSize;
            if (batch.atom(k).weight == 0 || !planes.meet(batch.atom(k).cell.x, mesh.size.x)) continue;
            if (!std::exchange(hasSplines, true)) batch.evaluateSplines<false>();
            spreadAtom(mesh, batch, k, planes);
        }
    }
}

inline Float3 gradientAt(const MeshView& mesh, const AtomBatch& batch, int k) {
    const MeshAtom atom = batch.atom(k);
    const Int3 size = mesh.size;
    const std::array<int, 4> xs = stencilLine(atom.cell.x, size.x, size.y * size.z);
    const std::array<int, 4> ys = stencilLine(atom.cell.y, size.y, size.z);
    const float* potential = gpu::rawPointer(mesh.potential);
    if (atom.cell.z + 4 > size.z) {
        const std::array<int, 4> zs = stencilLine(atom.cell.z, size.z, 1);
        const auto along = [&](int axis) { return Spline<float, 4>{batch.weights(axis, k), batch.slopes(axis, k)}; };
        return stencilGradient(4, Vec3<Spline<float, 4>>{along(0), along(1), along(2)},
                               [&](int x, int y, int z) { return potential[xs[x] + ys[y] + zs[z]]; });
    }
    constexpr RowTag tag;
    Float3 gradient;
    for (int z = 0; z < 4; z += rowStep) {
        auto byX = hn::Zero(tag);
        auto byY = byX;
        auto values = byX;
        HWY_UNROLL(4)
        for (int x = 0; x < 4; ++x) {
            auto plane = hn::Zero(tag);
            auto planeByY = plane;
            HWY_UNROLL(4)
            for (int y = 0; y < 4; ++y) {
                const auto row = hn::LoadU(tag, potential + xs[x] + ys[y] + atom.cell.z + z);
                plane = hn::MulAdd(row, hn::Set(tag, batch.weights(1, k)[y]), plane);
                planeByY = hn::MulAdd(row, hn::Set(tag, batch.slopes(1, k)[y]), planeByY);
            }
            byX = hn::MulAdd(plane, hn::Set(tag, batch.slopes(0, k)[x]), byX);
            byY = hn::MulAdd(planeByY, hn::Set(tag, batch.weights(0, k)[x]), byY);
            values = hn::MulAdd(plane, hn::Set(tag, batch.weights(0, k)[x]), values);
        }
        const auto weights = hn::LoadU(tag, &batch.weights(2, k)[z]);
        gradient += {hn::GetLane(hn::SumOfLanes(tag, hn::Mul(byX, weights))),
                     hn::GetLane(hn::SumOfLanes(tag, hn::Mul(byY, weights))),
                     hn::GetLane(hn::SumOfLanes(tag, hn::Mul(values, hn::LoadU(tag, &batch.slopes(2, k)[z]))))};
    }
    return gradient;
}

HWY_FLATTEN void gatherBatches(const MeshView& view, int firstBatch, int endBatch) {
    const MeshView mesh = view;
    AtomBatch batch(mesh);
    for (int slot = firstBatch * batchSize; slot < endBatch * batchSize; slot += batchSize) {
        batch.load(slot);
        batch.evaluateSplines<true>();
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

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemd::md {
namespace {

HWY_EXPORT(spreadOnPlanes);
HWY_EXPORT(gatherBatches);

/// Gives each thread an equal range of `count`.
void inEqualShares(void (*work)(const MeshView&, int, int), const MeshView& mesh, std::size_t count) {
#pragma omp parallel
    {
        const auto start = [&](int thread) { return static_cast<int>(count * thread / omp_get_num_threads()); };
        const int thread = omp_get_thread_num();
        if (start(thread) < start(thread + 1)) work(mesh, start(thread), start(thread + 1));
    }
}

void spreadOnCpu(const SpreadBricks& a) { inEqualShares(HWY_DYNAMIC_DISPATCH(spreadOnPlanes), a.mesh, a.mesh.size.x); }

void gatherOnCpu(const GatherBricks& a) {
    constexpr int batchSize = HWY_NAMESPACE::batchSize;
    inEqualShares(HWY_DYNAMIC_DISPATCH(gatherBatches), a.mesh, (a.mesh.atoms.xq.size() + batchSize - 1) / batchSize);
}

const gpu::CpuTwin<SpreadBricks> spreadTwin(&spreadOnCpu);
const gpu::CpuTwin<GatherBricks> gatherTwin(&gatherOnCpu);

}  // namespace
}  // namespace wavemd::md
#endif
