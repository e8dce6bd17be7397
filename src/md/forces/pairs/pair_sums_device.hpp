#pragma once

#include "gpu/target.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/forces/pairs/pair_kernel.hpp"

// The sums that the lanes of the pair kernel keep and combine.
namespace wavemd::md {

WAVEMD_DEVICE int groupPairOf(const PairArguments& a, int slot, int otherSlot) {
    const PairParameters& p = a.parameters;
    const auto groupOf = [&](int of) { return p.groupOfAtom.empty() ? 0 : p.groupOfAtom[a.atoms.atomOfSlot[of]]; };
    return groupPairIndex(groupOf(slot), groupOf(otherSlot), p.groupCount);
}

/// What an atom adds on its own to the energies of ClusterTotals.
WAVEMD_DEVICE Float3 selfEnergies(const PairArguments& a, int slot) {
    const PairParameters& p = a.parameters;
    const float charge = a.atoms.xq[slot].w;
    const float ownC6 = p.ljForm == LjForm::mesh ? p.ljTable[a.ljTypeOfSlot[slot] * (p.ljTypeCount + 1)].z : 0;
    return {p.coulombSelfEnergy * charge * charge, p.ljSelfEnergy * ownC6, 0};
}

/// Adds the energies of one lane to their pairs of groups. Neighbours mostly share a group, so it seldom writes.
class GroupEnergies {
public:
    WAVEMD_DEVICE void add(const PairArguments& a, int slot, int otherSlot, float coulomb, float lj) {
        if (a.parameters.groupCount == 1 || (coulomb == 0 && lj == 0)) return;
        const int pair = groupPairOf(a, slot, otherSlot);
        if (pair != pair_) flush(a);
        pair_ = pair;
        coulomb_ += coulomb;
        lj_ += lj;
    }

    WAVEMD_DEVICE void flush(const PairArguments& a) {
        if (coulomb_ != 0)
            gpu::addTo(a.atoms.totals[TotalIndex::groupPair(pair_, GroupPairTerm::coulombShortRange)], coulomb_);
        if (lj_ != 0) gpu::addTo(a.atoms.totals[TotalIndex::groupPair(pair_, GroupPairTerm::ljShortRange)], lj_);
        coulomb_ = lj_ = 0;
    }

private:
    int pair_ = 0;
    float coulomb_ = 0, lj_ = 0;
};

/// Adds one force from each lane of a wave to the sums. Unless one instruction adds a whole vector, the forces first
/// pass through shared memory, so that adjacent lanes add x, y and z: that takes a third of the memory transactions.
template <PairSums kind>
class WaveForces {
public:
    /// `staged` has a place for each lane. Forces on the slot `padding` are dropped.
    WAVEMD_DEVICE WaveForces(const gpu::Thread& thread, const ForceSums& sums, int padding, StagedForce* staged)
        : thread_(thread), sums_(sums), padding_(padding), staged_(staged) {}

    /// Only the first `lanes` lanes are sure to be looked at.
    WAVEMD_DEVICE void add(int slot, const Float3& force, int lanes) const {
        const bool inFloats = kind == PairSums::floats || (kind == PairSums::any && sums_.fixed.empty());
        if (gpu::addsFloatVectors && inFloats) {
            if (slot != padding_) gpu::atomicAdd(sums_.floats[slot], force);
            return;
        }
        if (!inFloats && addIfClash(sums_, slot, force)) slot = padding_;
        staged_[thread_.lane()] = {{force.x, force.y, force.z}, slot};
        thread_.syncWave();
        if (inFloats) {
            forEachComponent(lanes, [&](unsigned place, float value) {
                gpu::atomicAdd(sums_.floats.template viewAs<float>()[place], value);
            });
        } else {
            forEachComponent(lanes, [&](unsigned place, float value) {
                addInSteps(sums_, sums_.fixed.template viewAs<std::int64_t>()[place], value);
            });
        }
        thread_.syncWave();
    }

private:
    template <class Add>
    WAVEMD_DEVICE void forEachComponent(int lanes, const Add& addComponent) const {
        const int axis = thread_.lane() % 4;
        if (axis == 3) return;
        const int perPass = thread_.waveSize() / 4;
        std::array<int, 4> slots{};
        std::array<float, 4> values{};
        WAVEMD_UNROLL
        for (int pass = 0; pass < 4 && pass * perPass < lanes; ++pass) {
            const StagedForce& from = staged_[pass * perPass + thread_.lane() / 4];
            slots[pass] = from.slot;
            values[pass] = from.force[axis];
        }
        WAVEMD_UNROLL
        for (int pass = 0; pass < 4 && pass * perPass < lanes; ++pass) {
            // The bound on the slot lets an address be a 32-bit offset.
            if (slots[pass] != padding_) addComponent(slots[pass] % (1U << slotBits) * 4 + axis, values[pass]);
        }
    }

    const gpu::Thread& thread_;
    const ForceSums& sums_;
    int padding_;
    StagedForce* staged_;
};

/// Sums `count` vectors over the wave, and gives a lane the total of vector `lane % count`. Each round halves what
/// a lane holds, which takes a quarter of the shuffles of one reduction after another.
template <std::size_t count>
WAVEMD_DEVICE Float3 reduceAcrossLanes(const gpu::Thread& thread, const std::array<Float3, count>& values) {
    if constexpr (count == 1) {
        Float3 total = values[0];
        WAVEMD_UNROLL
        for (int mask = clusterSize; mask < thread.waveSize(); mask *= 2) total += thread.shuffleXor(total, mask);
        return total;
    } else {
        constexpr int half = count / 2;
        const bool keepsUpper = (thread.lane() & half) != 0;
        const auto pick = [](bool first, const Float3& a, const Float3& b) {
            return Float3{first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z};
        };
        std::array<Float3, half> kept;
        WAVEMD_UNROLL
        for (int k = 0; k < half; ++k) {
            kept[k] = pick(keepsUpper, values[k + half], values[k]) +
                      thread.shuffleXor(pick(keepsUpper, values[k], values[k + half]), half);
        }
        return reduceAcrossLanes(thread, kept);
    }
}

}  // namespace wavemd::md
