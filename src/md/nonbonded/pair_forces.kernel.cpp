#include "md/nonbonded/pair_forms_device.hpp"
#include "md/nonbonded/pair_list_device.hpp"

// Every lane holds the cluster's eight atoms and takes one partner at a time. So a partner's force is complete after
// eight pairs, with no exchange between lanes, and the cluster's forces are reduced once, at the end.
namespace wavemd::md {
namespace {

/// Adds the energies of one lane to their pairs of groups. Neighbours mostly share a group, so it seldom writes.
class GroupEnergies {
public:
    WAVEMD_DEVICE void add(const PairArguments& a, int slot, int otherSlot, float coulomb, float lj) {
        const PairParameters& p = a.parameters;
        if (p.groupCount == 1 || (coulomb == 0 && lj == 0)) return;
        const auto groupOf = [&](int of) { return p.groupOfAtom.empty() ? 0 : p.groupOfAtom[a.atoms.atomOfSlot[of]]; };
        const int pair = groupPairIndex(groupOf(slot), groupOf(otherSlot), p.groupCount);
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

WAVEMD_DEVICE Float3 shuffleXor(const gpu::Thread& thread, const Float3& v, int mask) {
    return {thread.shuffleXor(v.x, mask), thread.shuffleXor(v.y, mask), thread.shuffleXor(v.z, mask)};
}

/// Sums `count` vectors over the wave, and gives a lane the total of vector `lane % count`. Each round halves what
/// a lane holds, which takes a quarter of the shuffles of one reduction after another.
template <std::size_t count>
WAVEMD_DEVICE Float3 reduceAcrossLanes(const gpu::Thread& thread, const std::array<Float3, count>& values) {
    if constexpr (count == 1) {
        Float3 total = values[0];
        WAVEMD_UNROLL
        for (int mask = clusterSize; mask < thread.waveSize(); mask *= 2) total += shuffleXor(thread, total, mask);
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
                      shuffleXor(thread, pick(keepsUpper, values[k], values[k + half]), half);
        }
        return reduceAcrossLanes(thread, kept);
    }
}

/// One wave's work on one cluster.
template <PairForm form, PairWork work>
class ClusterForces {
    using Real = std::conditional_t<form == PairForm::general, float, gpu::FloatPack>;
    static constexpr int width = gpu::packWidth<Real>;
    static constexpr int packs = clusterSize / width;
    static constexpr bool withTotals = work == PairWork::totals;
    static constexpr bool withGroups = withTotals && form == PairForm::general;

public:
    WAVEMD_DEVICE ClusterForces(const gpu::Thread& thread, const PairArguments& a, int cluster, int maskedEntries)
        : thread_(thread),
          a_(a),
          cluster_(cluster),
          maskedEntries_(maskedEntries),
          entries_(a.list.innerRow(cluster)),
          next_(entries_[thread.lane()]) {
        const int ownSlot = slot(thread.lane() % clusterSize);
        const Float4 ownXq = a.atoms.xq[ownSlot];
        const int ownLjRow = a.ljTypeOfSlot[ownSlot] * a.parameters.ljTypeCount;
        std::array<Float4, clusterSize> xq;
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) {
            xq[k] = thread.broadcast(ownXq, k);
            ljRows_[k] = thread.broadcast(ownLjRow, k);
        }
        WAVEMD_UNROLL
        for (int pack = 0; pack < packs; ++pack) {
            const auto packOf = [&](float Float4::* part) {
                return gpu::makePack<Real>([&](int k) { return xq[pack * width + k].*part; });
            };
            positions_[pack] = {packOf(&Float4::x), packOf(&Float4::y), packOf(&Float4::z)};
            charges_[pack] = packOf(&Float4::w);
        }
    }

    /// Takes whole waves of entries until `end` is reached. Only the first `ljAtoms` atoms get LJ.
    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE void addEntriesUpTo(int end) {
        WAVEMD_NO_UNROLL
        for (; done_ < end; done_ += thread_.waveSize()) {
            const int place = done_ + thread_.lane();
            const ListEntry entry = next_;
            next_ = entries_[place + thread_.waveSize()];
            const PairMask mask = masked && place < maskedEntries_ ? a_.list.maskRow(cluster_)[place] : PairMask{};
            addPartner<masked, ljAtoms>(entry, mask);
        }
    }

    WAVEMD_DEVICE void finish() {
        std::array<Float3, clusterSize> forces;
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) {
            forces[k] = unpacked(forces_[k / width], k % width);
            addMoment(unpacked(positions_[k / width], k % width), forces[k]);
        }
        const Float3 force = reduceAcrossLanes(thread_, forces);
        if (thread_.lane() < clusterSize) addForceOn(slot(thread_.lane()), force);
        if constexpr (withTotals) addTotals();
    }

private:
    WAVEMD_DEVICE int slot(int k) const { return cluster_ * clusterSize + k; }

    WAVEMD_DEVICE void addForceOn(int slot, const Float3& force) const {
        if constexpr (work == PairWork::floatForces) {
            gpu::atomicAdd(a_.atoms.forces.floats[slot], force);
        } else {
            addForce(a_.atoms.forces, slot, force);
        }
    }

    static WAVEMD_DEVICE Float3 unpacked(const Vec3<Real>& v, int k) {
        return {gpu::element(v.x, k), gpu::element(v.y, k), gpu::element(v.z, k)};
    }

    /// 0 where the mask has the bit of an atom of this pack, otherwise 1.
    static WAVEMD_DEVICE Real unless(unsigned mask, int pack) {
        return gpu::makePack<Real>([&](int k) { return (mask >> (pack * width + k) & 1) != 0 ? 0.F : 1.F; });
    }

    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE void addPartner(ListEntry entry, PairMask mask) {
        const PairParameters& p = a_.parameters;
        const Float4 partner = partnerAt(a_.atoms, entry);
        const int ljType = ljAtoms > 0 ? a_.ljTypeOfSlot[entry.slot()] : 0;
        const Vec3<Real> position{partner.x, partner.y, partner.z};
        const float charge = partner.w * p.constants.coulombScale;
        Vec3<Real> force{0, 0, 0};
        WAVEMD_UNROLL
        for (int pack = 0; pack < packs; ++pack) {
            const Vec3<Real> d = positions_[pack] - position;
            constexpr float leastR2 = 1e-12F;  // keeps r^-6 finite, so atoms that coincide and do not interact add 0
            PairInput<Real> in{
                .r2 = d.x * d.x + leastR2 + d.y * d.y + d.z * d.z, .qq = charges_[pack] * charge, .included = 1};
            if constexpr (masked) {
                in.qq = in.qq * unless(mask.skipped, pack);
                in.included = unless(mask.excluded, pack);
            }
            const bool withLj = pack * width < ljAtoms;
            if (withLj) loadLj(pack, ljType, masked ? unless(mask.skipped, pack) : 1, in);
            const PairOutput<Real> out = withLj ? pairInteraction<form, true, withTotals>(in, p)
                                                : pairInteraction<form, false, withTotals>(in, p);
            forces_[pack] += d * out.forceOverR;
            force -= d * out.forceOverR;
            if constexpr (withTotals) {
                coulombEnergy_ = coulombEnergy_ + out.coulombEnergy;
                if (withLj) ljEnergy_ = ljEnergy_ + out.ljEnergy;
            }
            if constexpr (withGroups) groups_.add(a_, slot(pack), entry.slot(), out.coulombEnergy, out.ljEnergy);
        }
        const Float3 total{gpu::sumOf(force.x), gpu::sumOf(force.y), gpu::sumOf(force.z)};
        if (entry.bits != a_.list.padding.bits) addForceOn(entry.slot(), total);
        addMoment(partner.xyz(), total);
    }

    WAVEMD_DEVICE void loadLj(int pack, int partnerType, Real counted, PairInput<Real>& in) const {
        const PairParameters& p = a_.parameters;
        std::array<Float2, width> lj;
        WAVEMD_UNROLL
        for (int k = 0; k < width; ++k) lj[k] = p.ljTable[ljRows_[pack * width + k] + partnerType];
        in.lj = {gpu::makePack<Real>([&](int k) { return lj[k].x; }),
                 gpu::makePack<Real>([&](int k) { return lj[k].y; })};
        if constexpr (form == PairForm::general) {
            in.meshC6 = p.meshC6Table.empty() ? 0 : p.meshC6Table[ljRows_[pack] + partnerType] * counted;
        }
    }

    /// The forces of a wave sum to zero, so positions may count from the first atom, which keeps them small.
    WAVEMD_DEVICE void addMoment(const Float3& position, const Float3& force) {
        if constexpr (withTotals) moment_ += outer(position - unpacked(positions_[0], 0), force);
    }

    WAVEMD_DEVICE void addTotals() {
        const PairParameters& p = a_.parameters;
        float coulombSelf = 0;
        float ljSelf = 0;
        if (const int lane = thread_.lane(); lane < clusterSize) {
            const float charge = a_.atoms.xq[slot(lane)].w;
            coulombSelf = p.coulombSelfEnergy * charge * charge;
            if (form == PairForm::general && !p.meshC6Table.empty()) {
                ljSelf = p.ljSelfEnergy * p.meshC6Table[a_.ljTypeOfSlot[slot(lane)] * (p.ljTypeCount + 1)];
            }
            if constexpr (withGroups) groups_.add(a_, slot(lane), slot(lane), coulombSelf, ljSelf);
        }
        if constexpr (withGroups) groups_.flush(a_);

        // Lane k adds total k; the moment is symmetric once the wave has summed it.
        const std::array<Float3, 4> parts{
            moment_.x * -0.5F, moment_.y * -0.5F, moment_.z * -0.5F,
            Float3{gpu::sumOf(coulombEnergy_) + coulombSelf, gpu::sumOf(ljEnergy_) + ljSelf, 0}};
        Float3 total = reduceAcrossLanes(thread_, parts);
        total += shuffleXor(thread_, total, 4);
        const int row = thread_.lane() % 4;
        const int column = thread_.lane() / 4;
        if (column < (row < 3 ? 3 : 2)) {
            const EnergyTerm term = column == 0 ? EnergyTerm::coulombShortRange : EnergyTerm::ljShortRange;
            const float value = column == 0 ? total.x : column == 1 ? total.y : total.z;
            gpu::addTo(a_.atoms.totals[row < 3 ? TotalIndex::virial(row, column) : TotalIndex::energy(term)], value);
        }
    }

    const gpu::Thread& thread_;
    const PairArguments& a_;
    int cluster_, maskedEntries_;
    gpu::DeviceSpan<ListEntry> entries_;
    ListEntry next_;  // read a wave ahead
    int done_ = 0;
    std::array<Vec3<Real>, packs> positions_;
    std::array<Real, packs> charges_;
    std::array<int, clusterSize> ljRows_;
    std::array<Vec3<Real>, packs> forces_{};
    Real coulombEnergy_ = 0, ljEnergy_ = 0;
    Mat3<float> moment_;
    GroupEnergies groups_;
};

template <PairForm form, PairWork work>
struct AddPairForcesBody {
    using Arguments = AddPairForces<form, work>;
    static constexpr int blockSize = 64;
    static constexpr int blocksPerMultiprocessor = work == PairWork::floatForces                           ? 12
                                                   : work == PairWork::forces && form != PairForm::general ? 9
                                                                                                           : 6;

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& a) {
        const int cluster = clusterOfWave(thread);
        if (cluster >= static_cast<int>(a.list.innerCounts.size())) return;
        InnerCounts counts = a.list.innerCounts[cluster];
        if (counts.masked == 0) return;  // a cluster with atoms has at least these as masked entries
        if (a.pruning.isDue(cluster, a.atoms.step[0])) {
            pruneCluster(thread, a.atoms, a.list, cluster, a.pruning.radius, counts);
        }

        counts = thread.broadcast(counts, 0);
        ClusterForces<form, work> forces(thread, a, cluster, counts.masked);
        if constexpr (form == PairForm::general) {
            forces.template addEntriesUpTo<true, clusterSize>(counts.end);
        } else {
            forces.template addEntriesUpTo<true, clusterSize>(counts.masked);
            if (counts.ljAtoms > clusterSize / 2) {
                forces.template addEntriesUpTo<false, clusterSize>(counts.ljEnd);
            } else {
                forces.template addEntriesUpTo<false, clusterSize / 2>(counts.ljEnd);
            }
            forces.template addEntriesUpTo<false, 0>(counts.end);
        }
        forces.finish();
    }
};

template <PairForm form, PairWork work>
using PairKernel = gpu::Registration<AddPairForcesBody<form, work>>;

const PairKernel<PairForm::ewald, PairWork::floatForces> ewaldPairs("pairs.ewald");
const PairKernel<PairForm::ewald, PairWork::forces> ewaldFixedPairs("pairs.ewald.fixed-point");
const PairKernel<PairForm::ewald, PairWork::totals> ewaldPairTotals("pairs.ewald.totals");
const PairKernel<PairForm::ewaldForceSwitch, PairWork::floatForces> switchedPairs("pairs.force-switch");
const PairKernel<PairForm::ewaldForceSwitch, PairWork::forces> switchedFixedPairs("pairs.force-switch.fixed-point");
const PairKernel<PairForm::ewaldForceSwitch, PairWork::totals> switchedPairTotals("pairs.force-switch.totals");
const PairKernel<PairForm::reactionField, PairWork::floatForces> fieldPairs("pairs.reaction-field");
const PairKernel<PairForm::reactionField, PairWork::forces> fieldFixedPairs("pairs.reaction-field.fixed-point");
const PairKernel<PairForm::reactionField, PairWork::totals> fieldPairTotals("pairs.reaction-field.totals");
const PairKernel<PairForm::general, PairWork::forces> generalPairs("pairs.general");
const PairKernel<PairForm::general, PairWork::totals> generalPairTotals("pairs.general.totals");

}  // namespace
}  // namespace wavemd::md
