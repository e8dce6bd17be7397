#include <utility>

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
          entries{gpu::loadHere(a.list.innerRow(cluster)[thread.lane()]),
                  gpu::loadHere(a.list.innerRow(cluster)[thread.lane() + thread.waveSize()])} {}

    Float4 ownXq;  // of the atom `lane % 8`
    int ownLjType;
    InnerCounts counts;
    std::int64_t step;
    std::array<ListEntry, 2> entries;
};

/// One wave's work on one cluster. Entries are read two rounds ahead of their use, and their atoms one round ahead.
template <CoulombForm coulomb, LjForm lj, PairYield yield, PairSums sums, CutOffs cutOffs>
class ClusterForces {
    using Real = gpu::FloatPack;
    static constexpr int width = gpu::packWidth<Real>;
    static constexpr int packs = clusterSize / width;
    static constexpr bool withTotals = yield >= PairYield::virial;
    static constexpr bool withEnergies = yield >= PairYield::energies;
    static constexpr bool withGroups = yield == PairYield::groupEnergies;

public:
    WAVEMD_DEVICE ClusterForces(const gpu::Thread& thread, const PairArguments& a, int cluster,
                                const ClusterStart& start, StagedForce* staged)
        : thread_(thread),
          a_(a),
          cluster_(cluster),
          counts_(start.counts),
          entries_(rowOfWave(thread, a.list.inner, a.list.rowLength, cluster)),
          partner_(a.atoms, start.entries[0]),
          partnerSlot_(start.entries[0].slot()),
          ljType_(a.ljTypeOfSlot[partnerSlot_]),
          nextEntry_(start.entries[1]),
          mask_(maskAt(thread.lane())),
          fitStarts_(fitStartsOf<coulomb>(a.parameters.fit, start.ownLjType)),
          lj_(thread, a, cluster, start.ownLjType),
          sums_(thread, a.atoms.forces, a.list.padding.slot(), staged) {
        prefetchEntries(thread, counts_.end, [&](int k) -> const ListEntry& { return entries_[k]; });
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

    /// The masked loop can take any entry, and the others leave out what theirs do not need.
    WAVEMD_DEVICE void addEntries() {
        if constexpr (lj == LjForm::any) {
            addEntriesUpTo<true, clusterSize>(counts_.end);
        } else {
            const bool isAllStaged = a_.stagedTypeCount == a_.parameters.ljTypeCount;
            addEntriesUpTo<true, clusterSize>(isAllStaged || counts_.ljAtoms == 0 ? counts_.masked : counts_.ljEnd);
            gpu::awaitUnused(mask_);
            // With the loops in branches, AMD's compiler would keep the sums twice.
            addEntriesUpTo<false, clusterSize>(counts_.ljAtoms > clusterSize / 2 ? counts_.ljEnd : 0);
            addEntriesUpTo<false, clusterSize / 2>(counts_.ljAtoms > 0 ? counts_.ljEnd : 0);
            gpu::awaitUnused(ljType_);
            addEntriesUpTo<false, 0>(counts_.end);
        }
    }

    WAVEMD_DEVICE void finish() {
        std::array<Float3, clusterSize> forces;
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) {
            forces[k] = unpacked(forces_[k / width], k % width);
            addMoment(unpacked(positions_[k / width], k % width), forces[k]);
        }
        const int lane = thread_.lane();
        sums_.add(lane < clusterSize ? slot(lane) : a_.list.padding.slot(), reduceAcrossLanes(thread_, forces),
                  clusterSize);
        if constexpr (withTotals) addTotals();
    }

private:
    struct ReadyPartner {
        int slot;
        Float4 xq;
        int ljKey;
        unsigned mask;  // the bits of a PairMask
    };

    /// Takes whole waves of entries until `end` is reached. Only the first `ljAtoms` atoms get LJ. AMD's cards count
    /// loads and atomics together, so the atomics come last: the next wait is then a whole round away.
    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE void addEntriesUpTo(int end) {
        WAVEMD_NO_UNROLL
        while ((masked && done_ == 0) || done_ < end) {  // there always are masked entries
            const int partnerSlot = now_.slot;
            Float3 force = interact<masked, ljAtoms>();
            addMoment(now_.xq.xyz(), force);
            gpu::settle(force);
            settleSums();
            done_ += thread_.waveSize();
            takeNextPartner<masked, ljAtoms>();
            sums_.add(partnerSlot, force, thread_.waveSize());
        }
    }

    WAVEMD_DEVICE void settleSums() {
        gpu::settle(forces_);
        if constexpr (withTotals) gpu::settle(moment_);
        if constexpr (withEnergies) gpu::settle(coulombEnergy_, ljEnergy_);
        gpu::keepOrder();
    }

    /// It ends a round, since nvcc would move loads from the start of one to its end, just before they are needed.
    /// No load stands in a branch, for which AMD's compiler would wait at once.
    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE void takeNextPartner() {
        const int place = done_ + thread_.lane();
        // What an earlier loop has loaded in vain keeps its register, whose next use would have to wait for the load.
        gpu::settle(partner_.xq, partner_.shift, nextEntry_, ljType_, mask_);
        now_ = {partnerSlot_, partner_.shifted(), lj_.keyOf(ljType_), place < counts_.masked ? mask_ : 0U};
        partnerSlot_ = nextEntry_.slot();
        gpu::settle(now_.xq, partnerSlot_);
        if constexpr (ljAtoms > 0) gpu::settle(now_.ljKey = gpu::loadHere(now_.ljKey));
        if constexpr (masked) gpu::settle(now_.mask);
        gpu::keepOrder();
        partner_ = {a_.atoms, nextEntry_};
        if constexpr (ljAtoms > 0) ljType_ = a_.ljTypeOfSlot[partnerSlot_];
        if constexpr (masked) mask_ = maskAt(place + thread_.waveSize());
        if constexpr (gpu::hasFewRegisters) ahead_ = place + thread_.waveSize();  // so it needs no register
        ahead_ = std::min(ahead_ + thread_.waveSize(), counts_.end);
        nextEntry_ = gpu::loadOnce(gpu::elementAt(entries_, ahead_));
    }

    WAVEMD_DEVICE int slot(int k) const { return cluster_ * clusterSize + k; }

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

    WAVEMD_DEVICE unsigned maskAt(int place) const {
        const auto inRow = static_cast<unsigned>(std::min(place, a_.list.maskRowLength - 1));
        // The address of the row would be the one value that these kernels spill on sm_90.
        if constexpr (lj == LjForm::forceSwitch && sums == PairSums::floats && !withTotals && width == 1) {
            return a_.list.masks
                .template viewAs<std::uint16_t>()[cluster_ * static_cast<unsigned>(a_.list.maskRowLength) + inRow];
        }
        return a_.list.maskRow(cluster_).template viewAs<std::uint16_t>()[inRow];
    }

    /// Adds the forces of the partner on the cluster, and returns the force on the partner.
    template <bool masked, int ljAtoms>
    WAVEMD_DEVICE Float3 interact() {
        constexpr int atomsPerLoad = LjLookup<lj>::atomsPerLoad;
        const PairParameters& p = a_.parameters;
        const Vec3<Real> position{now_.xq.x, now_.xq.y, now_.xq.z};
        Vec3<Real> force{0, 0, 0};
        typename LjLookup<lj>::Batch batch{};
        WAVEMD_UNROLL
        for (int pack = 0; pack < packs; ++pack) {
            const int atom = pack * width;
            const bool withLj = atom < ljAtoms;
            if (withLj && atom % atomsPerLoad == 0) batch = lj_.template load<masked>(atom / atomsPerLoad, now_.ljKey);
            const Vec3<Real> d = positions_[pack] - position;
            PairInput<Real> in{.r2 = d.x * d.x + p.leastR2 + d.y * d.y + d.z * d.z,
                               .qq = charges_[pack] * now_.xq.w,
                               .included = 1,
                               .coefficients = lj_.template packOf<Real>(batch, atom % atomsPerLoad),
                               .fitStarts = fitStarts_};
            if constexpr (withEnergies) {
                using std::fmax;
                in.r2 = fmax(in.r2, Real(p.constants.smallestR2));
            }
            if constexpr (masked) {
                in.r2 = replacedWhere(now_.mask >> clusterSize, pack, in.r2, beyondAnyCutOff);
                in.included = replacedWhere(now_.mask, pack, 1, 0);
            }
            const auto add = [&](const PairOutput<Real>& out) {
                addScaled(forces_[pack], d, out.forceOverR);
                addScaled(force, d, -out.forceOverR);
                if constexpr (withEnergies) {
                    coulombEnergy_ = coulombEnergy_ + out.coulombEnergy;
                    if (withLj) ljEnergy_ = ljEnergy_ + out.ljEnergy;
                }
                if constexpr (withGroups) addGroupEnergies(atom, out);
            };
            if (withLj) {
                addInteraction<coulomb, lj, cutOffs, true>(in, p, add);
            } else {
                addInteraction<coulomb, lj, cutOffs, false>(in, p, add);
            }
            gpu::saveRegisters(forces_[pack], force);
        }
        return {gpu::sumOf(force.x), gpu::sumOf(force.y), gpu::sumOf(force.z)};
    }

    WAVEMD_DEVICE void addGroupEnergies(int firstAtom, const PairOutput<Real>& out) {
        WAVEMD_UNROLL
        for (int k = 0; k < width; ++k) {
            groups_.add(a_, slot(firstAtom + k), now_.slot, gpu::element(out.coulombEnergy, k),
                        gpu::element(out.ljEnergy, k));
        }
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
    int ahead_ = thread_.lane() + thread_.waveSize();  // the place of the last entry that was read
    ReadyPartner now_;
    Partner partner_;
    int partnerSlot_, ljType_;
    ListEntry nextEntry_;
    unsigned mask_;
    Float2 fitStarts_;
    LjLookup<lj> lj_;
    WaveForces<sums> sums_;
    std::array<Vec3<Real>, packs> positions_;
    std::array<Real, packs> charges_;  // times the Coulomb constant
    std::array<Vec3<Real>, packs> forces_{};
    Real coulombEnergy_ = 0, ljEnergy_ = 0;
    Moment<float> moment_;
    GroupEnergies groups_;
};

/// As measured on an H100, where 24 waves leave a thread 80 registers, 20 leave it 96 and 16 leave it 128.
constexpr int wavesOnAMultiprocessor(const PairTask& task) {
    if (task.lj == LjForm::any) return 12;
    if (task.yield >= PairYield::energies) return 16;
    const bool needsFewValues = task.lj == LjForm::shifted || task.lj == LjForm::potentialSwitch;
    return task.sums == PairSums::floats && needsFewValues ? 24 : 20;
}

template <int variant>
struct AddPairForcesBody {
    using Arguments = AddPairForces<variant>;
    static constexpr PairTask task = pairVariants[variant].task;
    using Forces = ClusterForces<task.coulomb, task.lj, task.yield, task.sums, task.cutOffs>;
    using Shared = std::array<StagedForce, pairBlockSize>;
    static constexpr int blockSize = pairBlockSize;
    static constexpr int blocksPerMultiprocessor = wavesOnAMultiprocessor(task) * gpu::minWaveSize / blockSize;

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& arguments, Shared& shared) {
        const Arguments& a = gpu::loadedAtOnce(arguments);
        const int cluster = a.firstCluster + clusterOfWave(thread);
        if (cluster >= static_cast<int>(a.list.innerCounts.size())) return;
        ClusterStart start(thread, a, cluster);
        InnerCounts& counts = start.counts;
        if (a.pruning.isDue(cluster, start.step) && counts.masked > 0) {
            pruneCluster(thread, a.atoms, a.list, cluster, a.pruning.radius);
            start = {thread, a, cluster};  // pruning needs the registers
        }
        counts = thread.broadcast(counts, 0);
        Forces forces(thread, a, cluster, start, &shared[thread.waveInBlock() * thread.waveSize()]);
        if (counts.masked == 0) return;  // a cluster with atoms has at least these as masked entries
        forces.addEntries();
        forces.finish();
    }
};

template <int... variants>
bool registerAll(std::integer_sequence<int, variants...> /*all*/) noexcept {
    (gpu::Registration<AddPairForcesBody<variants>>(pairVariants[variants].name), ...);
    return true;
}

[[maybe_unused]] const bool registered = registerAll(std::make_integer_sequence<int, pairVariantCount>());

}  // namespace
}  // namespace wavemd::md
