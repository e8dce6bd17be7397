#include "gpu/host/unrolled.hpp"
// The order matters.
#include <type_traits>

#include "gpu/kernel.hpp"
#include "md/atoms/outrun_device.hpp"
#include "md/update/constraints/cluster_device.hpp"
#include "md/update/integration/move_device.hpp"

namespace wavemd::md {
namespace {

enum class Variant : std::uint8_t { leapFrog, leapFrogWithSites, general };

struct Single {
    static constexpr int atoms = 1;
};

/// A Move of one update group, in registers. All loads come before the first store, so that they overlap: first the
/// slots and velocities, then the positions and forces.
template <class Shape, Variant variant>
class GroupMover {
    static constexpr bool general = variant == Variant::general;
    static constexpr int count = Shape::atoms;
    static constexpr bool constrained = count > 1;
    static constexpr int mostSites =
        std::is_same_v<Shape, Triangle> && variant != Variant::leapFrog ? GroupRanges::mostSitesPerTriangle : 0;
    using PerAtom = std::array<Float3, count>;

public:
    WAVEMD_DEVICE GroupMover(const GroupMove& a, const GroupRange& range, int item)
        : a_(a), range_(range), item_(item), group_(item - range.firstItem) {}

    /// Returns the virial of the constraints and sites.
    WAVEMD_DEVICE Mat3<float> run() {
        load();
        spreadSites();
        kick();
        if (general && a_.move.projects) {
            project();
        } else {
            drift();
        }
        store();
        return virial_;
    }

private:
    struct WaterSite {
        int slot = -1;
        Float4 xq, parameters;
        Float3 force;
    };

    WAVEMD_DEVICE bool has(int k) const { return !std::is_same_v<Shape, Star> || k < 2 || slots_[k] >= 0; }
    WAVEMD_DEVICE int place(int k) const { return range_.place(group_, k); }
    WAVEMD_DEVICE Float3 freeAxes(int k, const Float3& v) const { return general ? traits_[k].withoutFrozen(v) : v; }

    WAVEMD_DEVICE Float3 forceAt(int slot) const {
        if constexpr (general) return forceFor(a_, slot);
        const Float4 force = a_.atoms.forces.floats[slot];
        return force.xyz();
    }

    WAVEMD_DEVICE void clearForceAt(int slot) const {
        if constexpr (general) {
            clearForce(a_.atoms.forces, slot);
        } else {
            a_.atoms.forces.floats[slot] = {};
        }
    }

    WAVEMD_DEVICE bool endsStep() const { return !general || a_.move.endsStep; }

    WAVEMD_DEVICE void load() {
        if constexpr (constrained) {
            const Float4 squaredLengths = a_.squaredLengths[item_];
            squaredLengths_ = squaredLengths.xyz();
            box_ = a_.atoms.cell[0].box;
        }
        WAVEMD_UNROLL
        for (int k = 0; k < count; ++k) {
            slots_[k] = a_.places.slots[place(k)];
            const Float4 velocity = a_.places.velocities[place(k)];
            v_[k] = velocity.xyz();
            inverseMasses_[k] = velocity.w;
            origins_[k] = a_.places.origins[place(k)];
            if (general) traits_[k] = a_.places.traits[place(k)];
        }
        WAVEMD_UNROLL
        for (int s = 0; s < mostSites; ++s) {
            if (s >= a_.ranges.sitesPerTriangle || !endsStep()) continue;
            sites_[s].slot = a_.places.slots[place(count + s)];
            sites_[s].parameters = a_.siteParameters[s * range_.count + group_];
        }
        loadFromSlots();
    }

    WAVEMD_DEVICE void loadFromSlots() {
        WAVEMD_UNROLL
        for (int k = 0; k < count; ++k) {
            // A member that is absent reads atom 0, with no mass to move and no distance from it.
            const int slot = has(k) ? slots_[k] : slots_[0];
            xq_[k] = a_.atoms.xq[slot];
            forces_[k] = forceAt(slot);
        }
        WAVEMD_UNROLL
        for (int s = 0; s < mostSites; ++s) {
            if (sites_[s].slot < 0) continue;
            sites_[s].xq = a_.atoms.xq[sites_[s].slot];
            sites_[s].force = forceAt(sites_[s].slot);
        }
        WAVEMD_UNROLL
        for (int k = 1; k < count; ++k) arms_[k] = box_.nearestImage(xq_[k].xyz() - xq_[0].xyz());
    }

    WAVEMD_DEVICE void spreadSites() {
        if constexpr (mostSites > 0) {
            WAVEMD_UNROLL
            for (int s = 0; s < mostSites; ++s) {
                if (sites_[s].slot < 0) continue;
                const Float3 p = sites_[s].parameters.xyz();
                const Float3 force = sites_[s].force;
                const SiteArms<float> shares = outOfPlaneShares(p, arms_[1], arms_[2], force);
                forces_[0] += force - shares[0] - shares[1];
                forces_[1] += shares[0];
                forces_[2] += shares[1];
                virial_ += spreadingVirial<float>({arms_[1], arms_[2], {}}, shares,
                                                  outOfPlaneOffset(p, arms_[1], arms_[2]), force);
            }
        }
    }

    WAVEMD_DEVICE void kick() {
        WAVEMD_UNROLL
        for (int k = 0; k < count; ++k) {
            v_[k] = general ? kickedVelocity(a_, traits_[k], withW(v_[k], inverseMasses_[k]), forces_[k])
                            : v_[k] + forces_[k] * (inverseMasses_[k] * a_.move.kick);
        }
    }

    WAVEMD_DEVICE void project() {
        if constexpr (constrained) {
            const ClusterSolver<Shape> solver(arms_, inverseMasses_, squaredLengths_);
            const Float3 lambda = solver.solveRates(v_);
            const PerAtom changes = solver.shifts(lambda);
            WAVEMD_UNROLL
            for (int k = 0; k < count; ++k) v_[k] += freeAxes(k, changes[k]);
            virial_ += solver.stress(lambda * a_.move.virialFactor);
        }
    }

    WAVEMD_DEVICE void drift() {
        int unsound = -1;
        WAVEMD_UNROLL
        for (int k = count - 1; k >= 0; --k) {
            moves_[k] = v_[k] * a_.move.drift;
            if (!isSoundMove(a_, moves_[k])) unsound = k;
        }
        if (unsound >= 0) {
            fail(FaultKind::notFinite, unsound);
            return;
        }
        const int passes = general && a_.move.stochastic ? 2 : 1;
        WAVEMD_NO_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            if (pass == 1) addFriction();
            if (!constrain(pass)) {
                fail(FaultKind::constraint, 0);
                return;
            }
        }
        // Not before, or the second pass of sd would meet the same constraints again, outside the virial.
        WAVEMD_UNROLL
        for (int k = 0; k < count; ++k) moves_[k] = freeAxes(k, moves_[k]);
    }

    WAVEMD_DEVICE void addFriction() {
        const std::int64_t now = stepOf(a_);
        WAVEMD_UNROLL
        for (int k = 0; k < count; ++k) {
            if (!has(k)) continue;
            const Float3 change = frictionKickAt(a_, place(k), traits_[k], v_[k], inverseMasses_[k], now);
            v_[k] += change;
            moves_[k] += change * (a_.move.drift / 2);
        }
    }

    /// The second pass of sd spans half a step, and adds nothing to the virial.
    WAVEMD_DEVICE bool constrain([[maybe_unused]] int pass) {
        if constexpr (constrained) {
            const ClusterSolver<Shape> solver(arms_, inverseMasses_, squaredLengths_);
            Float3 lambda;
            if (!solver.solveLengths(moves_, lambda)) return false;
            const PerAtom shifts = solver.shifts(lambda);
            WAVEMD_UNROLL
            for (int k = 0; k < count; ++k) {
                moves_[k] += shifts[k];
                v_[k] += freeAxes(k, shifts[k]) * (a_.move.perDrift * static_cast<float>(1 + pass));
            }
            if (pass == 0) virial_ += solver.stress(lambda * a_.move.virialFactor);
        }
        return true;
    }

    /// The group stays where it is, so that the steps until the host hears of the fault are harmless.
    WAVEMD_DEVICE void fail(FaultKind kind, int member) {
        const int second = constrained ? a_.places.atoms[place(1)] : 0;
        raiseFaultAt(a_.atoms, stepOf(a_), kind, {a_.places.atoms[place(member)], second});
        moves_ = {};
        v_ = {};
    }

    WAVEMD_DEVICE void store() {
        bool outruns = false;
        WAVEMD_UNROLL
        for (int k = 0; k < count; ++k) {
            if (!has(k)) continue;
            const Float3 position = xq_[k].xyz() + moves_[k];
            a_.atoms.xq[slots_[k]] = withW(position, xq_[k].w);
            a_.places.velocities[place(k)] = withW(v_[k], inverseMasses_[k]);
            if (!endsStep()) continue;
            clearForceAt(slots_[k]);
            if (!keepsLeeway(a_, place(k), origins_[k], position, moves_[k])) outruns = true;
        }
        if (outruns) raiseOutrun(a_.atoms, stepOf(a_));
        if constexpr (mostSites > 0) {
            WAVEMD_UNROLL
            for (int s = 0; s < mostSites; ++s) {
                if (sites_[s].slot >= 0) storeSite(sites_[s]);
            }
        }
    }

    /// The site moves by a small difference, and so stays in its periodic image.
    WAVEMD_DEVICE void storeSite(const WaterSite& site) {
        const Float3 before = box_.nearestImage(site.xq.xyz() - xq_[0].xyz());
        const Float3 after = moves_[0] + outOfPlaneOffset(site.parameters.xyz(), arms_[1] + (moves_[1] - moves_[0]),
                                                          arms_[2] + (moves_[2] - moves_[0]));
        a_.atoms.xq[site.slot] = withW(site.xq.xyz() + (after - before), site.xq.w);
        clearForceAt(site.slot);
    }

    const GroupMove& a_;
    const GroupRange& range_;
    int item_;
    int group_;
    Box<float> box_;
    Float3 squaredLengths_;
    std::array<int, count> slots_{};
    std::array<AtomTraits, count> traits_;
    std::array<float, count> inverseMasses_{};
    std::array<Float4, count> xq_{}, origins_{};
    PerAtom arms_;  // from atom 0
    PerAtom forces_, v_, moves_;
    std::array<WaterSite, GroupRanges::mostSitesPerTriangle> sites_{};
    Mat3<float> virial_;
};

WAVEMD_DEVICE void storeNetworkMember(int member, const GroupMove& a) {
    const int place = a.ranges.networks.place(member, 0);
    const int slot = a.places.slots[place];
    const int node = a.nodeOfMember[member];
    const Float4 xq = a.atoms.xq[slot];
    const Float4 move = a.nodeMoves[node];
    const Float4 origin = a.places.origins[place];
    const Float3 position = xq.xyz() + move.xyz();
    a.places.velocities[place] = a.nodeVelocities[node];
    a.atoms.xq[slot] = withW(position, xq.w);
    if (!a.move.endsStep) return;
    clearForce(a.atoms.forces, slot);
    if (!keepsLeeway(a, place, origin, position, move.xyz())) raiseOutrun(a.atoms, stepOf(a));
}

template <Variant variant>
WAVEMD_DEVICE Mat3<float> moveGroup(int item, const GroupMove& a) {
    const GroupRanges& ranges = a.ranges;
    const auto in = [&](const GroupRange& range) {
        return item >= range.firstItem && item < range.firstItem + range.count;
    };
    const bool counts = item == 0 && a.move.endsStep;
    const std::int64_t step = counts ? stepOf(a) : 0;
    Mat3<float> virial;
    if (in(ranges.triangles)) {
        virial = GroupMover<Triangle, variant>(a, ranges.triangles, item).run();
    } else if (in(ranges.stars)) {
        virial = GroupMover<Star, variant>(a, ranges.stars, item).run();
    } else if (in(ranges.networks)) {
        storeNetworkMember(item - ranges.networks.firstItem, a);
    } else if (in(ranges.singles)) {
        GroupMover<Single, variant>(a, ranges.singles, item).run();
    }
    if (counts) a.atoms.step[0] = a.steps[1 - a.parity] = step + 1;
    return virial;
}

// Small blocks spread the few groups of a small system over all multiprocessors.
constexpr int groupsPerBlock = 64;

struct LeapFrogGroupsBody {
    using Arguments = LeapFrogGroups;
    static constexpr bool startsEarly = true;
    static constexpr int blockSize = groupsPerBlock;

    static WAVEMD_DEVICE void run(int item, const Arguments& a) { moveGroup<Variant::leapFrog>(item, a); }
};

struct LeapFrogGroupsWithSitesBody {
    using Arguments = LeapFrogGroupsWithSites;
    static constexpr bool startsEarly = true;
    static constexpr int blockSize = groupsPerBlock;

    static WAVEMD_DEVICE void run(int item, const Arguments& a) { moveGroup<Variant::leapFrogWithSites>(item, a); }
};

struct MoveGroupsBody {
    using Arguments = MoveGroups;
    static constexpr bool startsEarly = true;
    static constexpr int blockSize = groupsPerBlock;

    static WAVEMD_DEVICE void run(int item, const Arguments& a) { moveGroup<Variant::general>(item, a); }
};

struct MoveGroupsWithVirialBody {
    using Arguments = MoveGroupsWithVirial;
    static constexpr int sumCount = 9;

    static WAVEMD_DEVICE void run(int item, const Arguments& a, std::array<float, sumCount>& sums) {
        gpu::addElements(sums, moveGroup<Variant::general>(item, a));
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) { return constraintVirialAt(a, k); }
};

const gpu::Registration<LeapFrogGroupsBody> leapFrogGroups("update.leapfrog");
const gpu::Registration<LeapFrogGroupsWithSitesBody> leapFrogGroupsWithSites("update.leapfrog.sites");
const gpu::Registration<MoveGroupsBody> moveGroups("update.general");
const gpu::Registration<MoveGroupsWithVirialBody> moveGroupsWithVirial("update.virial");

}  // namespace
}  // namespace wavemd::md
