#include "md/forces/pairs/lj_lookup_device.hpp"
#include "md/forces/pairs/pair_sums_device.hpp"
#include "md/neighbours/pair_list_device.hpp"

// Every lane holds the cluster's eight atoms and takes one partner at a time. So a partner's force is complete after
// eight pairs, with no exchange between lanes, and the cluster's forces are reduced once, at the end.
namespace wavemd::md {
namespace {

/// What a lane reads before it knows anything else, so that all these loads overlap.
struct ClusterStart {
    WAVEMD_DEVICE ClusterStart(const gpu::Thread& thread, const PairArguments& a, int cluster)
        : ownXq(gpu::loadHere(a.atoms.xq[cluster * clusterSize + thread.lane() % clusterSize])),
          ownLjType(gpu::loadHere(a.ljTypeOfSlot[cluster * clusterSize + thread.lane() % clusterSize])),
          counts(gpu::loadHere(a.list.innerCounts[cluster])),
          step(a.atoms.step[0]),
          row(a.list.innerRow(cluster)),
          entries{gpu::loadHere(row[thread.lane()]), gpu::loadHere(row[thread.lane() + thread.waveSize()])} {}

    Float4 ownXq;  // of the atom `lane % 8`
    int ownLjType;
    InnerCounts counts;
    std::int64_t step;
    gpu::DeviceSpan<ListEntry> row;
    std::array<ListEntry, 2> entries;
};

/// One wave's work on one cluster. Entries are read two rounds ahead of their use, and their atoms one round ahead.
template <PairForm form, PairWork work>
class ClusterForces {
    using Real = std::conditional_t<form == PairForm::general, float, gpu::FloatPack>;
    static constexpr int width = gpu::packWidth<Real>;
    static constexpr int packs = clusterSize / width;
    static constexpr bool withEnergies = work == PairWork::totals;
    static constexpr bool withTotals = withEnergies || work == PairWork::virial;
    static constexpr bool withGroups = withEnergies && form == PairForm::general;

public:
    WAVEMD_DEVICE ClusterForces(const gpu::Thread& thread, const PairArguments& a, int cluster,
                                const ClusterStart& start)
        : thread_(thread),
          a_(a),
          cluster_(cluster),
          counts_(start.counts),
          entries_(thread.broadcast(start.row, 0)),
          partner_(a.atoms, start.entries[0]),
          ljType_(a.ljTypeOfSlot[start.entries[0].slot()]),
          nextEntry_(start.entries[1]),
          mask_(maskAt(thread.lane())),
          lj_(thread, a.parameters, start.ownLjType * a.parameters.ljTypeCount) {
        const Float4 own = withW(start.ownXq.xyz(), start.ownXq.w * a.parameters.constants.coulombScale);
        std::array<Float4, clusterSize> xq;
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) xq[k] = thread.broadcast(own, k);
        WAVEMD_UNROLL
        for (int pack = 0; pack < packs; ++pack) {
            const auto packOf = [&](float Float4::* part) {
                return gpu::makePack<Real>([&](int k) { return xq[pack * width + k].*part; });
            };
            positions_[pack] = {packOf(&Float4::x), packOf(&Float4::y), packOf(&Float4::z)};
            charges_[pack] = packOf(&Float4::w);
        }
        takeNextPartner<true, clusterSize>();
    }

    /// Takes whole waves of entries until `end` is reached. Only the first `ljAtoms` atoms get LJ.
    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE void addEntriesUpTo(int end) {
        WAVEMD_NO_UNROLL
        while (done_ < end) {
            const Float3 force = interact<masked, ljAtoms>(now_.entry, now_.xq, now_.ljType, now_.mask);
            addMoment(now_.xq.xyz(), force);
            if (now_.entry.bits != a_.list.padding.bits) addForceOn(now_.entry.slot(), force);
            done_ += thread_.waveSize();
            takeNextPartner<masked, ljAtoms>();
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
    struct ReadyPartner {
        ListEntry entry;
        Float4 xq;
        int ljType;
        PairMask mask;
    };

    /// It ends a round, since nvcc would move loads from the start of one to its end, just before they are needed.
    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE void takeNextPartner() {
        now_ = {partner_.entry, partner_.shifted(), ljType_, mask_};
        const int place = done_ + thread_.waveSize() + thread_.lane();
        partner_ = {a_.atoms, nextEntry_};
        if constexpr (ljAtoms > 0) ljType_ = a_.ljTypeOfSlot[nextEntry_.slot()];
        if constexpr (masked) mask_ = maskAt(place);
        const int ahead = place + thread_.waveSize();
        nextEntry_ = ahead < counts_.end ? entries_[static_cast<unsigned>(ahead)] : a_.list.padding;
    }

    WAVEMD_DEVICE int slot(int k) const { return cluster_ * clusterSize + k; }

    WAVEMD_DEVICE void addForceOn(int slot, const Float3& force) const {
        const ForceSums& sums = a_.atoms.forces;
        const bool hasEitherSummation = withTotals || form == PairForm::general;
        if (work == PairWork::floatForces || (hasEitherSummation && sums.fixed.empty())) {
            gpu::atomicAdd(sums.floats[slot], force);
        } else if constexpr (form == PairForm::ewald || form == PairForm::ewaldForceSwitch) {
            addRoundedForce(sums, slot, force);
        } else {
            addFixedForce(sums, slot, force);  // without charges, forces can be too weak to round
        }
    }

    static WAVEMD_DEVICE Float3 unpacked(const Vec3<Real>& v, int k) {
        return {gpu::element(v.x, k), gpu::element(v.y, k), gpu::element(v.z, k)};
    }

    static WAVEMD_DEVICE void addScaled(Vec3<Real>& sum, const Vec3<Real>& v, Real factor) {
        using gpu::multiplyAdd;
        sum = {multiplyAdd(v.x, factor, sum.x), multiplyAdd(v.y, factor, sum.y), multiplyAdd(v.z, factor, sum.z)};
    }

    /// `by` where the mask has the bit of an atom of this pack.
    static WAVEMD_DEVICE Real replacedWhere(unsigned mask, int pack, Real values, float by) {
        return gpu::makePack<Real>(
            [&](int k) { return (mask >> (pack * width + k) & 1) != 0 ? by : gpu::element(values, k); });
    }

    WAVEMD_DEVICE PairMask maskAt(int place) const {
        return place < counts_.masked ? a_.list.maskRow(cluster_)[place] : PairMask{};
    }

    /// Adds the forces of a partner on the cluster, and returns the force on the partner.
    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE Float3 interact([[maybe_unused]] ListEntry entry, const Float4& partner, int ljType, PairMask mask) {
        const PairParameters& p = a_.parameters;
        const Vec3<Real> position{partner.x, partner.y, partner.z};
        Vec3<Real> force{0, 0, 0};
        WAVEMD_UNROLL
        for (int pack = 0; pack < packs; ++pack) {
            const Vec3<Real> d = positions_[pack] - position;
            constexpr float leastR2 = 1e-12F;  // keeps r^-6 finite, so atoms that coincide and do not interact add 0
            PairInput<Real> in{
                .r2 = d.x * d.x + leastR2 + d.y * d.y + d.z * d.z, .qq = charges_[pack] * partner.w, .included = 1};
            if constexpr (withEnergies) in.r2 = atLeastSmallestDistance2(in.r2);
            if constexpr (masked) {
                in.r2 = replacedWhere(mask.skipped, pack, in.r2, farAway);
                in.included = replacedWhere(mask.excluded, pack, 1, 0);
            }
            const bool withLj = pack * width < ljAtoms;
            if (withLj) lj_.load(pack * width, ljType, in);
            const auto add = [&](const PairOutput<Real>& out) {
                addScaled(forces_[pack], d, out.forceOverR);
                addScaled(force, d, -out.forceOverR);
                if constexpr (withEnergies) {
                    coulombEnergy_ = coulombEnergy_ + out.coulombEnergy;
                    if (withLj) ljEnergy_ = ljEnergy_ + out.ljEnergy;
                }
                if constexpr (withGroups) groups_.add(a_, slot(pack), entry.slot(), out.coulombEnergy, out.ljEnergy);
            };
            if (withLj) {
                addInteraction<form, true, withTotals>(in, p, add);
            } else {
                addInteraction<form, false, withTotals>(in, p, add);
            }
        }
        return {gpu::sumOf(force.x), gpu::sumOf(force.y), gpu::sumOf(force.z)};
    }

    /// The forces of a wave sum to zero, so positions may count from the first atom, which keeps them small.
    WAVEMD_DEVICE void addMoment(const Float3& position, const Float3& force) {
        if constexpr (withTotals) moment_.add(position - unpacked(positions_[0], 0), force);
    }

    WAVEMD_DEVICE void addTotals() {
        Float3 energies{gpu::sumOf(coulombEnergy_), gpu::sumOf(ljEnergy_), 0};
        if (const int lane = thread_.lane(); withEnergies && lane < clusterSize) {
            const Float3 self = selfEnergies(a_, slot(lane));
            energies += self;
            if constexpr (withGroups) groups_.add(a_, slot(lane), slot(lane), self.x, self.y);
        }
        if constexpr (withGroups) groups_.flush(a_);

        const std::array<Float3, 4> parts{moment_.diagonal * -0.5F, moment_.below * -0.5F, energies};
        Float3 total = reduceAcrossLanes(thread_, parts);
        total += thread_.shuffleXor(total, 4);
        if (thread_.lane() < 3) a_.clusterTotals[cluster_].parts[thread_.lane()] = total;
    }

    const gpu::Thread& thread_;
    const PairArguments& a_;
    int cluster_;
    InnerCounts counts_;
    gpu::DeviceSpan<ListEntry> entries_;
    int done_ = 0;
    ReadyPartner now_;
    Partner partner_;
    int ljType_;
    ListEntry nextEntry_;
    PairMask mask_;
    std::conditional_t<form == PairForm::general, DirectLj, StagedLj<form>> lj_;
    std::array<Vec3<Real>, packs> positions_;
    std::array<Real, packs> charges_;  // times the Coulomb constant
    std::array<Vec3<Real>, packs> forces_{};
    Real coulombEnergy_ = 0, ljEnergy_ = 0;
    Moment<float> moment_;
    GroupEnergies groups_;
};

template <PairForm form, PairWork work>
struct AddPairForcesBody {
    using Arguments = AddPairForces<form, work>;
    static constexpr int blockSize = pairBlockSize;
    // As measured on an H100. A force switch has too many values for the 80 registers of 12 blocks.
    static constexpr int blocksPerMultiprocessor = form == PairForm::general  ? 6
                                                   : work == PairWork::totals ? 8
                                                   : work == PairWork::floatForces && form != PairForm::ewaldForceSwitch
                                                       ? 12
                                                       : 10;

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& a) {
        const int cluster = clusterOfWave(thread);
        if (cluster >= static_cast<int>(a.list.innerCounts.size())) return;
        ClusterStart start(thread, a, cluster);
        InnerCounts& counts = start.counts;
        if (a.pruning.isDue(cluster, start.step) && counts.masked > 0) {
            pruneCluster(thread, a.atoms, a.list, cluster, a.pruning.radius);
            start = {thread, a, cluster};  // pruning needs the registers
        }
        counts = thread.broadcast(counts, 0);
        ClusterForces<form, work> forces(thread, a, cluster, start);
        if (counts.masked == 0) return;  // a cluster with atoms has at least these as masked entries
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
const PairKernel<PairForm::ewald, PairWork::virial> ewaldPairVirial("pairs.ewald.virial");
const PairKernel<PairForm::ewald, PairWork::totals> ewaldPairTotals("pairs.ewald.totals");
const PairKernel<PairForm::ewaldForceSwitch, PairWork::floatForces> switchedPairs("pairs.force-switch");
const PairKernel<PairForm::ewaldForceSwitch, PairWork::forces> switchedFixedPairs("pairs.force-switch.fixed-point");
const PairKernel<PairForm::ewaldForceSwitch, PairWork::virial> switchedPairVirial("pairs.force-switch.virial");
const PairKernel<PairForm::ewaldForceSwitch, PairWork::totals> switchedPairTotals("pairs.force-switch.totals");
const PairKernel<PairForm::reactionField, PairWork::floatForces> fieldPairs("pairs.reaction-field");
const PairKernel<PairForm::reactionField, PairWork::forces> fieldFixedPairs("pairs.reaction-field.fixed-point");
const PairKernel<PairForm::reactionField, PairWork::virial> fieldPairVirial("pairs.reaction-field.virial");
const PairKernel<PairForm::reactionField, PairWork::totals> fieldPairTotals("pairs.reaction-field.totals");
const PairKernel<PairForm::general, PairWork::forces> generalPairs("pairs.general");
const PairKernel<PairForm::general, PairWork::totals> generalPairTotals("pairs.general.totals");

}  // namespace
}  // namespace wavemd::md
