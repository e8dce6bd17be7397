// The cpu device's pair forces. A block is as many partners of a cluster as a SIMD register has lanes. A few blocks at
// a time go through four passes: distances, Coulomb, LJ and sums. A processor overlaps the short, independent steps of
// one pass, but not the long chain of a whole pair.

#include "gpu/host/simd_targets.hpp"
// The order matters.
#include "md/forces/pairs/cpu_pairs.hpp"
#include "md/forces/pairs/pair_sums_device.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/forces/pairs/pair_forces.cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "md/forces/pairs/pair_lanes.hpp"
#include "md/neighbours/entry_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

template <class T>
using PerAtom = std::array<T, clusterSize>;

/// One atom of the cluster in all lanes, and the forces on it that each lane has summed.
struct OwnAtom {
    Vec3<Lanes> position;
    Lanes charge;
    Vec3<Lanes> force;
};

struct Block {
    Vec3<Lanes> position;
    Lanes charge;
    PerAtom<Lanes> r2, forceOverR;
    PerAtom<Lanes> energy;  // of the last pass
    Vec3<Lanes> force;
};

/// The LJ coefficients between the atoms of a cluster and a block. Neighbouring blocks often have the same types.
class BlockLj {
public:
    explicit BlockLj(const PairArguments& a)
        : p_(a.parameters),
          typeOfSlot_(gpu::rawPointer(a.ljTypeOfSlot)),
          staged_(static_cast<std::size_t>(p_.ljTypeCount) * clusterSize / 2) {}

    void start(int firstSlot, int atoms) {
        ownTypes_ = typeOfSlot_ + firstSlot;
        atoms_ = atoms;
        types_ = hn::Set(IntTag(), -1);
        for (int k = 0; k < atoms; k += 2) {
            const Float4* first = &p_.ljTable[ownTypes_[k] * p_.ljTypeCount];
            const Float4* second = &p_.ljTable[ownTypes_[k + 1] * p_.ljTypeCount];
            Float4* to = stagedFor(k);
            for (int type = 0; type < p_.ljTypeCount; ++type) {
                to[type] = {first[type].x, first[type].y, second[type].x, second[type].y};
            }
        }
    }

    /// A place is also the offset of its slot's type in bytes.
    void findTypes(const Place* slots, int* types) const {
        static_assert(sizeof(int) == 1 << placeShift);
        const auto offsets = hn::BitCast(IntTag(), hn::LoadU(EntryTag(), slots));
        hn::StoreU(hn::GatherOffset(IntTag(), typeOfSlot_, offsets), IntTag(), types);
    }

    const PerAtom<LjLanes>& with(const int* partnerTypes) {
        const auto types = hn::LoadU(IntTag(), partnerTypes);
        if (hn::AllTrue(IntTag(), hn::Eq(types, types_))) return coefficients_;
        types_ = types;
        const Place* places = storePlaces(types, places_.data());
        for (int k = 0; k < atoms_; k += 2) {
            std::array<Lanes, 4> parts = gatherComponents(stagedFor(k), places);
            coefficients_[k].lj = {parts[0], parts[1]};
            coefficients_[k + 1].lj = {parts[2], parts[3]};
        }
        for (int k = 0; k < atoms_ && p_.ljForm == LjForm::mesh; ++k) {
            coefficients_[k].meshC6 = gatherComponents(&p_.ljTable[ownTypes_[k] * p_.ljTypeCount], places)[2];
        }
        return coefficients_;
    }

private:
    Float4* stagedFor(int atom) { return &staged_[static_cast<std::size_t>(atom / 2) * p_.ljTypeCount]; }

    const PairParameters& p_;
    const int* typeOfSlot_;
    const int* ownTypes_ = nullptr;
    int atoms_ = 0;
    std::vector<Float4> staged_;  // for two atoms of the cluster at a time, by the partner's type
    hn::Vec<IntTag> types_;
    std::array<Place, laneCount> places_{};
    PerAtom<LjLanes> coefficients_;
};

template <bool withEnergies>
class ChunkForces {
public:
    explicit ChunkForces(const PairChunk& chunk)
        : chunk_(chunk),
          a_(*chunk.arguments),
          p_(a_.parameters),
          withVirial_(chunk.task.yield >= PairYield::virial),
          lj_(a_),
          groupEnergies_(withEnergies && p_.groupCount > 1 ? groupPairCount(p_.groupCount) : 0) {}

    void run() {
        for (cluster_ = chunk_.first; cluster_ < chunk_.end; ++cluster_) {
            if (a_.list.innerCounts[cluster_].masked == 0) continue;
            if (isDue(cluster_)) pruneOnCpu(a_.atoms, a_.list, cluster_, a_.pruning.radius);
            listLinesOf(std::min(cluster_ + 1, chunk_.end - 1));
            startCluster();
            for (first_ = 0; first_ < counts_.end; first_ += blocksAtOnce * laneCount) addBlocks();
            finishCluster();
        }
        for (int pair = 0; pair < std::ssize(groupEnergies_); ++pair) {
            const auto [coulomb, lj] = groupEnergies_[pair];
            gpu::addTo(a_.atoms.totals[TotalIndex::groupPair(pair, GroupPairTerm::coulombShortRange)], coulomb);
            gpu::addTo(a_.atoms.totals[TotalIndex::groupPair(pair, GroupPairTerm::ljShortRange)], lj);
        }
    }

private:
    static constexpr int blocksAtOnce = std::min(128 / laneCount, 24);  // they stay in the first cache

    bool isDue(int cluster) const { return a_.pruning.isDue(cluster, a_.atoms.step[0]); }
    int slotOf(int atom) const { return cluster_ * clusterSize + atom; }

    /// How many of the present blocks hold one of the row's first `entries`.
    int blocksBefore(int entries) const {
        return std::clamp((entries - first_ + laneCount - 1) / laneCount, 0, blocksAtOnce);
    }

    /// Rows are too short for the processor to notice them, and too long to ask for at once.
    void listLinesOf(int cluster) {
        const auto add = [&](const ListEntry* first, int count) {
            constexpr int entriesPerLine = 16;
            for (int k = 0; k < count; k += entriesPerLine) lines_.push_back(first + k);
        };
        const PairListView& list = a_.list;
        lines_.clear();
        add(gpu::rawPointer(list.innerRow(cluster)), list.innerCounts[cluster].end);
        lines_.push_back(gpu::rawPointer(list.maskRow(cluster)));
        if (!isDue(cluster)) return;
        const OuterCounts counts = list.outerCounts[cluster];
        add(gpu::rawPointer(list.outerRow(cluster)), counts.withLj);
        add(gpu::rawPointer(list.outerRow(cluster)) + list.rowLength - counts.withoutLj, counts.withoutLj);
    }

    void prefetchLines() {
        for (int k = 0; k < laneCount / 4 && !lines_.empty(); ++k) {
            hwy::Prefetch(lines_.back());
            lines_.pop_back();
        }
    }

    HWY_FLATTEN void startCluster() {
        counts_ = a_.list.innerCounts[cluster_];
        for (int k = 0; k < clusterSize; ++k) {
            const Float4 xq = a_.atoms.xq[slotOf(k)];
            own_[k] = {xq.xyz().as<Lanes>(), xq.w * p_.constants.coulombScale};
        }
        lj_.start(slotOf(0), counts_.ljAtoms);
        moment_ = {};
        energies_ = {};
    }

    void addBlocks() {
        const int masked = blocksBefore(counts_.masked);
        const int withLj = counts_.ljAtoms > 0 ? blocksBefore(counts_.ljEnd) : 0;
        const int all = blocksBefore(counts_.end);
        measure(all, withLj);
        loadMasks(masked);
        p_.ewald ? coulombPass<true>(masked, all) : coulombPass<false>(masked, all);
        addGroupEnergies(0, all, clusterSize);
        switch (p_.ljForm) {
            case LjForm::forceSwitch: ljPass<LjForm::forceSwitch>(masked, withLj); break;
            case LjForm::potentialSwitch: ljPass<LjForm::potentialSwitch>(masked, withLj); break;
            case LjForm::mesh: ljPass<LjForm::mesh>(masked, withLj); break;
            default: ljPass<LjForm::shifted>(masked, withLj);
        }
        addGroupEnergies(1, withLj, counts_.ljAtoms);
        sumForces(all);
    }

    template <bool ewald>
    void coulombPass(int masked, int end) {
        setCoulomb<ewald, true>(0, masked);
        if constexpr (withEnergies) {
            setCoulomb<ewald, false>(masked, end);
        } else if constexpr (!ewald) {
            setCoulombForces(masked, end, FieldPart{2 * p_.constants.fieldK});
        } else if (p_.fit.coarseSuffices && !withVirial_) {
            setCoulombForces(masked, end, p_.fit.coarse);
        } else {
            setCoulombForces(masked, end, p_.fit.fine);
        }
    }

    template <LjForm form>
    void ljPass(int masked, int end) {
        addLj<form, true>(0, std::min(masked, end));
        addLj<form, false>(masked, end);
    }

    HWY_NOINLINE HWY_FLATTEN void measure(int end, int withLj) {
        PartnerLoader loader(a_.atoms);
        const ListEntry* entries = gpu::rawPointer(a_.list.innerRow(cluster_)) + first_;
        for (int k = 0; k < end * laneCount; k += laneCount) loader.findPlaces(entries + k, &slots_[k]);
        for (int k = 0; k < withLj * laneCount; k += laneCount) lj_.findTypes(&slots_[k], &types_[k]);
        for (int b = 0; b < end; ++b) {
            std::array<Lanes, 4> xq = loader.load(entries + b * laneCount, &slots_[b * laneCount]);
            blocks_[b].position = xyzOf(xq);
            blocks_[b].charge = xq[3];
        }
        const Lanes leastR2 = p_.leastR2;
        for (Block& block : std::span(blocks_).first(end)) {
            Vec3<Lanes> position = block.position;
            WAVEMD_UNROLL
            for (int k = 0; k < clusterSize; ++k) {
                Vec3<Lanes> d = position - own_[k].position;
                block.r2[k] = d.x * d.x + leastR2 + d.y * d.y + d.z * d.z;
            }
        }
    }

    /// Puts the skipped pairs beyond the cut-off.
    HWY_FLATTEN void loadMasks(int end) {
        const PairMask* masks = gpu::rawPointer(a_.list.maskRow(cluster_));
        for (int k = 0; k < end * laneCount; ++k) {
            const PairMask mask = first_ + k < counts_.masked ? masks[first_ + k] : PairMask{};
            masks_[k] = mask.excluded | mask.skipped << clusterSize;
        }
        for (int b = 0; b < end; ++b) {
            for (int k = 0; k < clusterSize; ++k) {
                blocks_[b].r2[k] = blocks_[b].r2[k] + Lanes(beyondAnyCutOff).where(hasMaskBit(b, k + clusterSize));
            }
        }
    }

    LaneTest hasMaskBit(int block, int bit) const {
        const auto masks = hn::LoadU(IntTag(), &masks_[block * laneCount]);
        return hn::RebindMask(FloatTag(), hn::TestBit(masks, hn::Set(IntTag(), 1 << bit)));
    }

    template <bool masked>
    Lanes included(int block, int atom) const {
        return masked ? Lanes(1).unless(hasMaskBit(block, atom)) : 1;
    }

    template <class Screening>
    HWY_NOINLINE HWY_FLATTEN void setCoulombForces(int first, int end, const Screening& screening) {
        const CoulombForce coulomb(screening, p_.constants.coulombCutOff2);
        for (int b = first; b < end; ++b) {
            Block& block = blocks_[b];
            prefetchLines();
            const Lanes charge = block.charge * coulomb.chargeFactor;
            WAVEMD_UNROLL
            for (int k = 0; k < clusterSize; ++k)
                block.forceOverR[k] = coulomb.overR(block.r2[k], own_[k].charge * charge);
        }
    }

    /// The copies of the parameters cannot be aliased by the stores to the blocks.
    template <bool ewald, bool masked>
    HWY_NOINLINE HWY_FLATTEN void setCoulomb(int first, int end) {
        if (first >= end) return;
        const PairParameters p = p_;
        Lanes energy;
        for (int b = first; b < end; ++b) {
            Block& block = blocks_[b];
            prefetchLines();
            for (int k = 0; k < clusterSize; ++k) {
                PairTerm<Lanes> term =
                    coulombTerm<ewald>(block.r2[k], own_[k].charge * block.charge, included<masked>(b, k), p);
                block.forceOverR[k] = term.forceOverR;
                if constexpr (withEnergies) energy = energy + (block.energy[k] = term.energy);
            }
        }
        energies_[0] = energies_[0] + energy;
    }

    template <LjForm form, bool masked>
    HWY_NOINLINE HWY_FLATTEN void addLj(int first, int end) {
        if (first >= end) return;
        const PairParameters p = p_;
        Lanes energy;
        for (int b = first, atoms = counts_.ljAtoms; b < end; ++b) {
            Block& block = blocks_[b];
            const PerAtom<LjLanes>& coefficients = lj_.with(&types_[b * laneCount]);
            for (int k = 0; k < atoms; ++k) {
                PairTerm<Lanes> term = ljTerm<form>(block.r2[k], coefficients[k], included<masked>(b, k), p);
                block.forceOverR[k] = block.forceOverR[k] + term.forceOverR;
                if constexpr (withEnergies) energy = energy + (block.energy[k] = term.energy);
            }
        }
        energies_[1] = energies_[1] + energy;
    }

    /// Along one axis, the sums of all the cluster's atoms fit in registers.
    template <Lanes Vec3<Lanes>::* axis>
    void sumAlong(int end) {
        PerAtom<Lanes> sums;
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) sums[k] = own_[k].force.*axis;
        for (Block& block : std::span(blocks_).first(end)) {
            Lanes position = block.position.*axis;
            std::array<Lanes, 2> force;  // two short chains
            WAVEMD_UNROLL
            for (int k = 0; k < clusterSize; ++k) {
                Lanes d = position - own_[k].position.*axis;
                Lanes forceOverR = block.forceOverR[k].loadedOnce();
                force[k % 2] = force[k % 2] + d * forceOverR;
                sums[k] -= d * forceOverR;
            }
            block.force.*axis = force[0] + force[1];
        }
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) own_[k].force.*axis = sums[k];
    }

    HWY_NOINLINE HWY_FLATTEN void sumForces(int end) {
        sumAlong<&Vec3<Lanes>::x>(end);
        sumAlong<&Vec3<Lanes>::y>(end);
        sumAlong<&Vec3<Lanes>::z>(end);
        Float4* forces = chunk_.forces;
        for (int b = 0; b < end; ++b)
            scatterComponents<true>(componentsOf(blocks_[b].force, 0), forces, &slots_[b * laneCount]);
        if (!withVirial_) return;
        Moment<Lanes> moment = moment_;
        for (int b = 0; b < end; ++b) moment.add(blocks_[b].position - own_[0].position, blocks_[b].force);
        moment_ = moment;
    }

    /// Of the last pass, whose `term` is 0 for Coulomb and 1 for LJ.
    void addGroupEnergies(int term, int blocks, int atoms) {
        for (int b = 0; b < blocks && !groupEnergies_.empty(); ++b) {
            for (int k = 0; k < atoms; ++k) {
                std::array<float, laneCount> values{};
                blocks_[b].energy[k].storeAt(values.data());
                for (int lane = 0; lane < laneCount; ++lane) {
                    const auto partner = static_cast<int>(slots_[b * laneCount + lane] >> placeShift);
                    if (values[lane] != 0) groupEnergies_[groupPairOf(a_, slotOf(k), partner)][term] += values[lane];
                }
            }
        }
    }

    HWY_FLATTEN void finishCluster() {
        Float3 energies{energies_[0].sum(), energies_[1].sum(), 0};
        for (int k = 0; k < clusterSize; ++k) {
            Float4& sum = chunk_.forces[slotOf(k)];
            sum = withW(sum.xyz() + sumOf(own_[k].force), 0);
            if (withVirial_) moment_.add(own_[k].position - own_[0].position, own_[k].force);
            if (!withEnergies || a_.atoms.atomOfSlot[slotOf(k)] < 0) continue;
            const Float3 self = selfEnergies(a_, slotOf(k));
            energies += self;
            for (int term = 0; term < 2 && !groupEnergies_.empty(); ++term) {
                groupEnergies_[groupPairOf(a_, slotOf(k), slotOf(k))][term] += self[term];
            }
        }
        if (!withVirial_) return;
        a_.clusterTotals[cluster_] = {{sumOf(moment_.diagonal) * -0.5F, sumOf(moment_.below) * -0.5F, energies}};
    }

    const PairChunk& chunk_;
    const PairArguments& a_;
    const PairParameters& p_;
    bool withVirial_;

    int cluster_ = 0;
    InnerCounts counts_{};
    PerAtom<OwnAtom> own_;
    BlockLj lj_;
    Moment<Lanes> moment_;
    std::array<Lanes, 2> energies_;
    std::vector<std::array<double, 2>> groupEnergies_;  // empty unless they are wanted

    std::vector<const void*> lines_;  // of the next cluster's rows, which are still to fetch

    int first_ = 0;  // the entry that the blocks start at
    std::array<Block, blocksAtOnce> blocks_;
    std::array<Place, blocksAtOnce * laneCount> slots_{};
    std::array<int, blocksAtOnce * laneCount> types_{}, masks_{};
};

void addChunkInLanes(const PairChunk& chunk) {
    if (chunk.task.yield >= PairYield::energies) {
        ChunkForces<true>(chunk).run();
    } else {
        ChunkForces<false>(chunk).run();
    }
}

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemd::md {

HWY_EXPORT(addChunkInLanes);

void addPairChunk(const PairChunk& chunk) { HWY_DYNAMIC_DISPATCH(addChunkInLanes)(chunk); }

}  // namespace wavemd::md
#endif
