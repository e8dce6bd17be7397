// The cpu device's leap-frog step. Rigid triangles, which are most of a system in water, go a SIMD register at a time,
// and all other groups through the kernel's own body.

#include "gpu/host/simd_targets.hpp"
// The order matters.
#include "md/update/constraints/cluster_device.hpp"
#include "md/update/integration/move_device.hpp"
#include "md/update/vsites/site_formulas.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/update/integration/triangles.cpu.cpp"
#include <hwy/foreach_target.h>

#include "gpu/host/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

using namespace gpu::HWY_NAMESPACE;

/// GroupMover for consecutive triangles, one in each lane.
template <bool withVirial>
class TriangleLanes {
    using Vector = Vec3<Lanes>;
    using PerAtom = std::array<Vector, Triangle::atoms>;

public:
    TriangleLanes(const GroupMove& a, int firstItem)
        : a_(a), range_(a.ranges.triangles), item_(firstItem), group_(firstItem - range_.firstItem) {
        const Box<float>& box = a.atoms.cell[0].box;
        box_ = {box.vectors.as<Lanes>(), box.inverseDiagonal.as<Lanes>()};
    }

    /// Changes nothing, and returns false, if a triangle lacks a site, cannot make its move, or eats into its leeway.
    bool run(Mat3<Lanes>& virial) {
        for (int member = 0; member < Triangle::atoms + a_.ranges.sitesPerTriangle; ++member) {
            if (!load(member)) return false;
        }
        PerAtom arms;
        for (int k = 1; k < Triangle::atoms; ++k) arms[k] = armOf(k);
        for (int site = 0; site < a_.ranges.sitesPerTriangle; ++site) {
            const Vector force = members_[Triangle::atoms + site].force;
            const SiteArms<Lanes> shares = outOfPlaneShares(parametersOf(site), arms[1], arms[2], force);
            members_[0].force += force - shares[0] - shares[1];
            members_[1].force += shares[0];
            members_[2].force += shares[1];
            if constexpr (withVirial) {
                virial_ += spreadingVirial<Lanes>({arms[1], arms[2], {}}, shares,
                                                  outOfPlaneOffset(parametersOf(site), arms[1], arms[2]), force);
            }
        }
        PerAtom moves;
        if (!moveAtoms(arms, moves)) return false;
        for (int site = 0; site < a_.ranges.sitesPerTriangle; ++site) {
            const Vector after = moves[0] + outOfPlaneOffset(parametersOf(site), arms[1] + (moves[1] - moves[0]),
                                                             arms[2] + (moves[2] - moves[0]));
            store(Triangle::atoms + site, after - armOf(Triangle::atoms + site));
        }
        for (int k = 0; k < Triangle::atoms; ++k) store(k, moves[k]);
        if constexpr (withVirial) virial += virial_;
        return true;
    }

private:
    struct Member {
        std::array<Place, laneCount> slots;
        std::array<Lanes, 4> xq;
        Vector force;
    };

    Vector armOf(int member) const { return box_.nearestImage(xyzOf(members_[member].xq) - xyzOf(members_[0].xq)); }
    Vector parametersOf(int site) const {
        return xyzOf(loadComponents(&a_.siteParameters[site * range_.count + group_]));
    }
    Float4* velocitiesOf(int member) const { return &a_.places.velocities[range_.place(group_, member)]; }

    bool load(int member) {
        const auto slots = hn::LoadU(IntTag(), &a_.places.slots[range_.place(group_, member)]);
        if (!hn::AllFalse(IntTag(), hn::Lt(slots, hn::Zero(IntTag())))) return false;
        for (int lane = 0; withVirial && lane < laneCount; ++lane) {
            if (a_.places.traits[range_.place(group_ + lane, member)].frozenAxes != 0) return false;
        }
        Member& m = members_[member];
        const Place* places = storePlaces(slots, m.slots.data());
        m.xq = gatherComponents(gpu::rawPointer(a_.atoms.xq), places);
        m.force = xyzOf(gatherComponents(gpu::rawPointer(a_.atoms.forces.floats), places));
        return true;
    }

    /// Writes the velocities if it succeeds.
    bool moveAtoms(const PerAtom& arms, PerAtom& moves) {
        PerAtom v;
        std::array<Lanes, Triangle::atoms> inverseMasses;
        for (int k = 0; k < Triangle::atoms; ++k) {
            const std::array<Lanes, 4> velocity = loadComponents(velocitiesOf(k));
            inverseMasses[k] = velocity[3];
            v[k] = xyzOf(velocity) + members_[k].force * (velocity[3] * a_.move.kick);
            moves[k] = v[k] * a_.move.drift;
            if (!inAllLanes(norm2(moves[k]) < a_.longestMove * a_.longestMove)) return false;
        }
        const ClusterSolver<Triangle, Lanes> solver(arms, inverseMasses,
                                                    xyzOf(loadComponents(&a_.squaredLengths[item_])));
        Vector lambda;
        if (!solver.solveLengths(moves, lambda)) return false;
        const PerAtom shifts = solver.shifts(lambda);
        if constexpr (withVirial) virial_ += solver.stress(lambda * a_.move.virialFactor);
        for (int k = 0; k < Triangle::atoms; ++k) {
            moves[k] += shifts[k];
            const std::array<Lanes, 4> origin = loadComponents(&a_.places.origins[range_.place(group_, k)]);
            if (!inAllLanes(norm2(moves[k]) < a_.stride * a_.stride) ||
                !inAllLanes(norm2(xyzOf(members_[k].xq) + moves[k] - xyzOf(origin)) < origin[3] * origin[3]))
                return false;
        }
        for (int k = 0; k < Triangle::atoms; ++k) {
            storeComponents(componentsOf(v[k] + shifts[k] * a_.move.perDrift, inverseMasses[k]), &velocitiesOf(k)->x);
        }
        return true;
    }

    void store(int member, const Vector& move) const {
        const Member& m = members_[member];
        scatterComponents<false>(componentsOf(xyzOf(m.xq) + move, m.xq[3]), gpu::rawPointer(a_.atoms.xq),
                                 m.slots.data());
        scatterComponents<false>({}, gpu::rawPointer(a_.atoms.forces.floats), m.slots.data());
    }

    const GroupMove& a_;
    const GroupRange& range_;
    int item_, group_;
    Box<Lanes> box_;
    Mat3<Lanes> virial_;
    std::array<Member, Triangle::atoms + GroupRanges::mostSitesPerTriangle> members_;
};

/// Returns the item at which it stopped.
template <bool withVirial>
HWY_NOINLINE HWY_FLATTEN int moveInLanes(const GroupMove& a, int item, int end) {
    Mat3<Lanes> virial;
    while (item + laneCount <= end && TriangleLanes<withVirial>(a, item).run(virial)) item += laneCount;
    for (int k = 0; withVirial && k < 9; ++k) gpu::addTo(constraintVirialAt(a, k), virial[k / 3][k % 3].sum());
    return item;
}

int moveTriangles(const GroupMove& a, int item, int end) {
    return a.move.virialFactor != 0 ? moveInLanes<true>(a, item, end) : moveInLanes<false>(a, item, end);
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemd::md {
namespace {

HWY_EXPORT(moveTriangles);

template <class Arguments>
void leapFrogOnCpu(const Arguments& a) {
    const GroupRange& triangles = a.ranges.triangles;
    const int items = a.items;
    const bool isPlain = a.move.endsStep && !a.move.coupled && !a.move.stochastic && !a.atoms.forces.floats.empty();
    constexpr int batch = gpu::maxWaveSize;  // so a batch has groups of one kind
#pragma omp parallel for schedule(dynamic, 4) if (items > 16 * batch)
    for (int first = 0; first < items; first += batch) {
        const int end = std::min(first + batch, items);
        int done = first;
        if (isPlain && first >= triangles.firstItem && first > 0) {  // item 0 also counts the step
            done = HWY_DYNAMIC_DISPATCH(moveTriangles)(a, first, std::min(end, triangles.firstItem + triangles.count));
        }
        gpu::runItemsOnHost(a, done, end);
    }
}

const gpu::CpuTwin<LeapFrogGroups> leapFrogTwin(&leapFrogOnCpu);
const gpu::CpuTwin<MoveGroupsWithVirial> withVirialTwin(&leapFrogOnCpu);
const gpu::CpuTwin<LeapFrogGroupsWithSites> leapFrogWithSitesTwin(&leapFrogOnCpu);

}  // namespace
}  // namespace wavemd::md
#endif
