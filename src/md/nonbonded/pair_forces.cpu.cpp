// The cpu device's pair forces. A cluster's partners are copied into short arrays, and each of its atoms then runs
// along them, a SIMD register at a time. One loop serves all forms: branches that never change cost a processor little.

#include "gpu/host/simd_targets.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/nonbonded/cpu_pairs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/nonbonded/pair_forces.cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "md/nonbonded/entry_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

/// As many partners as a register has lanes.
struct PartnerBlock {
    Vec3<Lanes> position;
    Lanes charge;
    Vec3<Lanes> force;
};

/// What the same partners need for LJ and exclusions. The coefficients are those with one type of the cluster.
struct PartnerLj {
    ScaledLj<Lanes> lj;
    Lanes meshC6;
};

/// A formula that has no SIMD form, for the lanes inside its cut-off.
HWY_NOINLINE PairTerm<Lanes> laneByLane(PairTerm<float> (*formula)(float, float), const Lanes& r2, float beta,
                                        float cutOff2) {
    std::array<float, laneCount> distances{};
    std::array<float, laneCount> energies{};
    std::array<float, laneCount> forces{};
    r2.storeAt(distances.data());
    for (int lane = 0; lane < laneCount; ++lane) {
        if (!(distances[lane] < cutOff2)) continue;
        const PairTerm<float> term = formula(distances[lane], beta);
        energies[lane] = term.energy;
        forces[lane] = term.forceOverR;
    }
    return {Lanes::at(energies.data()), Lanes::at(forces.data())};
}

/// `complete` adds the totals, and the forms that have no fit.
template <bool complete>
class ChunkForces {
public:
    explicit ChunkForces(const PairChunk& chunk)
        : chunk_(chunk),
          a_(*chunk.arguments),
          p_(a_.parameters),
          xq_(gpu::rawPointer(a_.atoms.xq)),
          ljTypes_(gpu::rawPointer(a_.ljTypeOfSlot)),
          slots_(a_.list.rowLength),
          blocks_(a_.list.rowLength / laneCount),
          lj_(blocks_.size()),
          types_(a_.list.rowLength),
          masks_(a_.list.maskRowLength + mostLanes),
          energies_(complete ? groupPairCount(p_.groupCount) : 0) {}

    void run() {
        for (int cluster = chunk_.first; cluster < chunk_.end; ++cluster) {
            if (a_.list.innerCounts[cluster].masked == 0) continue;
            if (a_.pruning.isDue(cluster, a_.atoms.step[0])) pruneOnCpu(a_.atoms, a_.list, cluster, a_.pruning.radius);
            firstSlot_ = cluster * clusterSize;
            counts_ = a_.list.innerCounts[cluster];
            loadPartners(cluster);
            for (int k = 0; k < clusterSize && xq_[firstSlot_ + k].x != farAway; ++k) {
                if (cluster + 1 < chunk_.end) prefetchRows(cluster + 1, k);
                addAtom(k);
            }
            storePartnerForces();
        }
        if (complete && chunk_.totals) addTotals();
    }

private:
    /// One atom of the cluster, and what it has summed.
    struct Own {
        Vec3<Lanes> position;
        Lanes charge;
        int index;
        Vec3<Lanes> force;
        Lanes coulombEnergy, ljEnergy;
    };

    static int blocksFor(int entries) { return (entries + laneCount - 1) / laneCount; }

    /// Rows are too short for the processor to notice them. Each atom fetches one part of the next cluster's.
    void prefetchRows(int cluster, int part) const {
        const auto fetch = [part](const ListEntry* first, int count) {
            constexpr int entriesPerLine = 16;
            for (int k = part * entriesPerLine; k < count; k += clusterSize * entriesPerLine) hwy::Prefetch(first + k);
        };
        const PairListView& list = a_.list;
        fetch(gpu::rawPointer(list.innerRow(cluster)), list.innerCounts[cluster].end);
        hwy::Prefetch(gpu::rawPointer(list.maskRow(cluster)));
        if (!a_.pruning.isDue(cluster, a_.atoms.step[0])) return;
        const OuterCounts counts = list.outerCounts[cluster];
        fetch(gpu::rawPointer(list.outerRow(cluster)), counts.withLj);
        fetch(gpu::rawPointer(list.outerRow(cluster)) + list.rowLength - counts.withoutLj, counts.withoutLj);
    }

    HWY_FLATTEN void loadPartners(int cluster) {
        const PartnerLoader loader(a_.atoms);
        const ListEntry* entries = gpu::rawPointer(a_.list.innerRow(cluster));
        std::uint32_t* slots = slots_.data();
        PartnerBlock* to = blocks_.data();
        for (int first = 0, end = counts_.end; first < end; first += laneCount, ++to) {
            const std::array<Lanes, 4> xq = loader.load(hn::LoadU(EntryTag(), &entries[first].bits), slots + first);
            to->position.x = xq[0];
            to->position.y = xq[1];
            to->position.z = xq[2];
            to->charge = xq[3];
            to->force.x = to->force.y = to->force.z = 0;
        }
        // The padding is so far that its powers of 1 / r would be denormal, and slow.
        Vec3<Lanes>& last = to[-1].position;
        for (Lanes* x : {&last.x, &last.y, &last.z}) *x = max(*x, -farAway / 100);
        std::transform(slots, slots + blocksFor(counts_.ljEnd) * laneCount, types_.data(),
                       [ofSlot = ljTypes_](std::uint32_t slot) { return ofSlot[slot]; });
        const PairMask* masks = gpu::rawPointer(a_.list.maskRow(cluster));
        for (int k = 0; k < counts_.masked; ++k) masks_[k] = masks[k].excluded | masks[k].skipped << clusterSize;
        std::fill_n(&masks_[counts_.masked], laneCount, 0);
        loadedType_ = -1;
    }

    HWY_FLATTEN void loadLj(int type) {
        if (std::exchange(loadedType_, type) == type) return;
        const auto row = static_cast<std::size_t>(type) * p_.ljTypeCount;
        const Float2* table = gpu::rawPointer(p_.ljTable) + row;
        for (int block = 0; block < blocksFor(type == 0 ? counts_.masked : counts_.ljEnd); ++block) {
            const auto types = hn::LoadU(IntTag(), &types_[block * laneCount]);
            if (const int first = hn::GetLane(types); hn::AllTrue(IntTag(), hn::Eq(types, hn::Set(IntTag(), first)))) {
                lj_[block].lj = {table[first].x, table[first].y};
            } else {
                lj_[block].lj = {Lanes(hn::GatherIndex(FloatTag(), &table->x, hn::Add(types, types))),
                                 Lanes(hn::GatherIndex(FloatTag(), &table->y, hn::Add(types, types)))};
            }
            if (complete && !p_.meshC6Table.empty()) {
                lj_[block].meshC6 = Lanes(hn::GatherIndex(FloatTag(), gpu::rawPointer(p_.meshC6Table) + row, types));
            }
        }
    }

    HWY_FLATTEN void addAtom(int index) {
        const int slot = firstSlot_ + index;
        const Float4 xq = xq_[slot];
        const int type = ljTypes_[slot];
        loadLj(type);
        Own own{{xq.x, xq.y, xq.z}, xq.w * p_.constants.coulombScale, index};
        const int ljEnd = blocksFor(type == 0 ? counts_.masked : counts_.ljEnd);
        addBlocks<true, true>(0, blocksFor(counts_.masked), own);
        addBlocks<false, true>(blocksFor(counts_.masked), ljEnd, own);
        if (xq.w != 0 && !complete && p_.ewald) {
            addEwaldBlocks(ljEnd, blocksFor(counts_.end), own);
        } else if (xq.w != 0) {
            addBlocks<false, false>(ljEnd, blocksFor(counts_.end), own);
        }

        const Float3 force{own.force.x.sum(), own.force.y.sum(), own.force.z.sum()};
        chunk_.forces[slot] = withW(chunk_.forces[slot].xyz() + force, 0);
        if constexpr (complete) {
            moment_ += outer(xq.xyz() - xq_[firstSlot_].xyz(), force).as<double>();
            const float ownC6 = p_.meshC6Table.empty() ? 0 : p_.meshC6Table[type * (p_.ljTypeCount + 1)];
            Vec2<double>& energies = energiesOf(slot, slot);
            energies.x += static_cast<double>(own.coulombEnergy.sum()) + p_.coulombSelfEnergy * xq.w * xq.w;
            energies.y += static_cast<double>(own.ljEnergy.sum()) + p_.ljSelfEnergy * ownC6;
        }
    }

    /// The copies keep the sums and constants in registers, which stores to the blocks might otherwise alias.
    template <bool masked, bool withLj>
    void addBlocks(int first, int end, Own& result) {
        Own own = result;
        const PairParameters p = p_;
        PartnerBlock* blocks = blocks_.data();
        const PartnerLj* coefficients = lj_.data();
        for (int block = first; block < end; ++block) {
            const Vec3<Lanes> d = own.position - blocks[block].position;
            const Lanes r2 = max(static_cast<float>(smallestPairDistance2), norm2(d));
            Lanes invR = inverseSqrt(r2);
            Lanes included = 1;
            Lanes counted = 1;
            if constexpr (masked) {
                included = included.unless(hasMaskBit(block, own.index));
                counted = counted.unless(hasMaskBit(block, own.index + clusterSize));
                invR = invR * included;
            }
            const Separation<Lanes> s{r2, invR, invR * invR};
            const LaneTest inside = r2 < p.constants.coulombCutOff2;
            const Lanes qq = own.charge * blocks[block].charge;
            const PairTerm<Lanes> coulomb = coulombTerm(s, masked ? qq * counted : qq, included, p);
            Lanes forceOverR = coulomb.forceOverR.where(inside);
            Lanes ljEnergy;
            if constexpr (withLj) {
                const LaneTest insideLj = r2 < p.constants.vdwCutOff2;
                const PairTerm<Lanes> lj = ljTerm(s, coefficients[block], included, counted, p);
                forceOverR = forceOverR + lj.forceOverR.where(insideLj);
                ljEnergy = lj.energy.where(insideLj);
            }
            own.force += d * forceOverR;
            blocks[block].force -= d * forceOverR;
            if constexpr (complete) addEnergies(block, coulomb.energy.where(inside), ljEnergy, own);
        }
        result = own;
    }

    /// Most pairs of a system in water: Ewald forces alone. 1 / r^3 - above / below takes one division as one fraction,
    /// and a root from the divider leaves the multipliers free. With 512 bits, the divider is too slow for that.
    /// The root, the division and the sums of a block fall in three passes of the loop, so that none waits for another.
    void addEwaldBlocks(int first, int end, Own& result) {
        if constexpr (laneCount > 8) return addBlocks<false, false>(first, end, result);
        if (first == end) return;
        Own own = result;
        const auto fit = p_.fit.forceOverR;
        const float cutOff2 = p_.constants.coulombCutOff2;
        Lanes r2;
        Lanes r;
        const auto measure = [&](const PartnerBlock& partners) {
            constexpr float leastR2 = 1e-12F;
            const Vec3<Lanes> d = own.position - partners.position;
            r2 = d.x * d.x + leastR2 + d.y * d.y + d.z * d.z;
            r = sqrt(r2);
        };
        const auto forceOverR = [&](const PartnerBlock& partners) {
            const Lanes r3 = r2 * r;
            const Lanes below = fit.below(r2);
            return ((below - fit.above(r2) * r3) * (own.charge * partners.charge) / (below * r3)).where(r2 < cutOff2);
        };
        PartnerBlock* partners = &blocks_[first];
        measure(partners[0]);
        Lanes force = forceOverR(partners[0]);
        measure(partners[1]);  // it reads up to two blocks beyond the end, for nothing
        for (int block = first; block < end; ++block, ++partners) {
            const Lanes next = forceOverR(partners[1]);
            measure(partners[2]);
            const Vec3<Lanes> d = own.position - partners->position;
            own.force += d * force;
            partners->force -= d * force;
            force = next;
        }
        result = own;
    }

    LaneTest hasMaskBit(int block, int bit) const {
        const auto masks = hn::LoadU(IntTag(), &masks_[block * laneCount]);
        return hn::RebindMask(FloatTag(), hn::TestBit(masks, hn::Set(IntTag(), 1 << bit)));
    }

    static PairTerm<Lanes> coulombTerm(const Separation<Lanes>& s, const Lanes& qq, const Lanes& included,
                                       const PairParameters& p) {
        if (!p.ewald) return reactionField(s, qq, p.constants);
        const PairTerm<Lanes> mesh =
            complete && !hasEwaldFit(p)
                ? laneByLane(&ewaldMeshPart<float>, s.r2, p.constants.ewaldBeta, p.constants.coulombCutOff2)
                : PairTerm<Lanes>{p.fit.energy.above(s.r2) / p.fit.energy.below(s.r2),
                                  complete ? p.fit.finerForceOverR.above(s.r2) / p.fit.finerForceOverR.below(s.r2)
                                           : p.fit.forceOverR.above(s.r2) / p.fit.forceOverR.below(s.r2)};
        return {qq * (s.invR - mesh.energy - included * p.constants.ewaldShift),
                qq * (s.invR * s.invR2 - mesh.forceOverR)};
    }

    static PairTerm<Lanes> ljTerm(const Separation<Lanes>& s, const PartnerLj& partners, const Lanes& included,
                                  const Lanes& counted, const PairParameters& p) {
        const PairTerm<Lanes> lj = modifiedLj(p.ljModifier, s, partners.lj, p.constants);
        if (!complete || p.meshC6Table.empty()) return {lj.energy * included, lj.forceOverR};
        const PairTerm<Lanes> mesh = laneByLane(&ljMeshPart<float>, s.r2, p.constants.ljBeta, p.constants.vdwCutOff2);
        const Lanes c6 = partners.meshC6 * counted;
        return {lj.energy * included + c6 * (mesh.energy - included * p.constants.ljMeshShift),
                lj.forceOverR + c6 * mesh.forceOverR};
    }

    Vec2<double>& energiesOf(int slot, int otherSlot) {
        if (p_.groupOfAtom.empty()) return energies_[0];
        const auto groupOf = [&](int of) { return p_.groupOfAtom[a_.atoms.atomOfSlot[of]]; };
        return energies_[groupPairIndex(groupOf(slot), groupOf(otherSlot), p_.groupCount)];
    }

    void addEnergies(int block, const Lanes& coulomb, const Lanes& lj, Own& own) {
        if (p_.groupOfAtom.empty() || !chunk_.totals) {
            own.coulombEnergy = own.coulombEnergy + coulomb;
            own.ljEnergy = own.ljEnergy + lj;
        } else {
            addGroupEnergies(block, own.index, {coulomb, lj});
        }
    }

    HWY_NOINLINE void addGroupEnergies(int block, int index, const std::array<Lanes, 2>& terms) {
        std::array<float, laneCount> coulomb{};
        std::array<float, laneCount> lj{};
        terms[0].storeAt(coulomb.data());
        terms[1].storeAt(lj.data());
        for (int lane = 0; lane < laneCount && block * laneCount + lane < counts_.end; ++lane) {
            Vec2<double>& energies = energiesOf(firstSlot_ + index, static_cast<int>(slots_[block * laneCount + lane]));
            energies = {energies.x + coulomb[lane], energies.y + lj[lane]};
        }
    }

    HWY_FLATTEN void storePartnerForces() {
        Float4* forces = chunk_.forces;
        const std::uint32_t* slots = slots_.data();
        const Float4 origin = xq_[firstSlot_];
        Mat3<Lanes> moment;
        for (const PartnerBlock& partners : std::span(blocks_).first(blocksFor(counts_.end))) {
            scatterAdd(partners.force, forces, slots);
            slots += laneCount;
            if (complete)
                moment += outer(partners.position - Vec3<Lanes>{origin.x, origin.y, origin.z}, partners.force);
        }
        for (int k = 0; complete && k < 9; ++k) moment_[k / 3][k % 3] += moment[k / 3][k % 3].sum();
    }

    void addTotals() const {
        const auto add = [&](int total, double value) { gpu::addTo(a_.atoms.totals[total], value); };
        for (int k = 0; k < 9; ++k) add(TotalIndex::virial(0, k), -moment_[k / 3][k % 3] / 2);
        for (int pair = 0; pair < std::ssize(energies_); ++pair) {
            add(TotalIndex::energy(EnergyTerm::coulombShortRange), energies_[pair].x);
            add(TotalIndex::energy(EnergyTerm::ljShortRange), energies_[pair].y);
            if (p_.groupCount == 1) break;
            add(TotalIndex::groupPair(pair, GroupPairTerm::coulombShortRange), energies_[pair].x);
            add(TotalIndex::groupPair(pair, GroupPairTerm::ljShortRange), energies_[pair].y);
        }
    }

    const PairChunk& chunk_;
    const PairArguments& a_;
    const PairParameters& p_;
    const Float4* xq_;
    const int* ljTypes_;

    int firstSlot_ = 0;
    InnerCounts counts_{};
    int loadedType_ = -1;

    std::vector<std::uint32_t> slots_;
    std::vector<PartnerBlock> blocks_;
    std::vector<PartnerLj> lj_;
    std::vector<int> types_, masks_;

    std::vector<Vec2<double>> energies_;  // Coulomb and LJ, for each pair of groups
    Tensor moment_;
};

void addChunkInLanes(const PairChunk& chunk) {
    const PairParameters& p = chunk.arguments->parameters;
    if (chunk.totals || !p.meshC6Table.empty() || (p.ewald && !hasEwaldFit(p))) {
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
