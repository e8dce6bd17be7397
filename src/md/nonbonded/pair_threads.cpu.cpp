// Shares the pair kernel's clusters among the cpu device's threads.

#include <omp.h>

#include <new>
#include <utility>

#include "md/atoms/atoms_device.hpp"
#include "md/nonbonded/cpu_pairs.hpp"

namespace wavemd::md {
namespace {

/// Where chunks of about equal work start. Under fixed point they depend on the list alone, and so do the bits.
std::vector<int> chunkStarts(const PairArguments& a) {
    const int clusters = static_cast<int>(a.list.innerCounts.size());
    std::vector<int> starts{0};
    if (!a.atoms.forces.fixed.empty()) {
        constexpr int clustersPerChunk = 128;
        while (starts.back() < clusters) starts.push_back(std::min(starts.back() + clustersPerChunk, clusters));
        return starts;
    }
    const auto work = [&](int cluster) -> std::int64_t {
        const InnerCounts inner = a.list.innerCounts[cluster];
        const OuterCounts outer = a.list.outerCounts[cluster];
        // A pair with LJ takes twice as long.
        return inner.masked == 0 ? 0 : (outer.withLj + outer.withoutLj) * clusterSize + outer.withLj * inner.ljAtoms;
    };
    std::int64_t total = 0;
    for (int cluster = 0; cluster < clusters; ++cluster) total += work(cluster);
    const int threads = omp_get_max_threads();
    std::int64_t done = 0;
    for (int cluster = 0; cluster < clusters; done += work(cluster++)) {
        if (done * threads > total * std::ssize(starts)) starts.push_back(cluster);
    }
    starts.push_back(clusters);
    return starts;
}

void addPairsOnCpu(const PairArguments& a, PairForm form, bool totals) {
    const std::vector<int> starts = chunkStarts(a);
    const int chunks = static_cast<int>(starts.size()) - 1;
    std::vector<std::mutex> locks(a.atoms.xq.size() / ThreadForces::slotsPerBlock / ThreadForces::blocksPerLock + 1);
#pragma omp parallel for schedule(static, 1)
    for (int chunk = 0; chunk < chunks; ++chunk) {
        thread_local ThreadForces forces;
        forces.cover(a.atoms.xq.size());
        addPairChunk({&a, form, totals, starts[chunk], starts[chunk + 1], &forces});
        forces.moveTo(a.atoms, locks);
    }
}

template <PairForm form, PairWork work>
struct PairTwin {
    gpu::CpuTwin<AddPairForces<form, work>> twin{
        [](const AddPairForces<form, work>& a) { addPairsOnCpu(a, form, work == PairWork::totals); }};
};

template <PairForm form>
struct PairTwins : PairTwin<form, PairWork::floatForces>,
                   PairTwin<form, PairWork::forces>,
                   PairTwin<form, PairWork::totals> {};

const PairTwins<PairForm::ewald> ewaldTwins;
const PairTwins<PairForm::ewaldForceSwitch> switchedTwins;
const PairTwins<PairForm::reactionField> fieldTwins;
const PairTwin<PairForm::general, PairWork::forces> generalTwin;
const PairTwin<PairForm::general, PairWork::totals> generalTotalsTwin;

}  // namespace

void ThreadForces::cover(std::size_t slots) {
    const std::size_t blocks = (slots + slotsPerBlock - 1) / slotsPerBlock;
    if (blocks <= touched_.size()) return;
    forces_.reset(static_cast<Float4*>(std::calloc(blocks * slotsPerBlock, sizeof(Float4))));
    if (!forces_) throw std::bad_alloc();
    touched_.resize(blocks);
}

void ThreadForces::moveTo(const AtomsView& atoms, std::vector<std::mutex>& locks) {
    const int slots = static_cast<int>(atoms.xq.size());
    Float4* shared = gpu::rawPointer(atoms.forces.floats);
    for (int block = 0; block * slotsPerBlock < slots; ++block) {
        if (touched_[block] == 0) continue;
        touched_[block] = 0;
        const std::lock_guard lock(locks[block / blocksPerLock]);
        for (int slot = block * slotsPerBlock; slot < std::min((block + 1) * slotsPerBlock, slots); ++slot) {
            const Float4 own = std::exchange(forces()[slot], {});
            if (atoms.forces.fixed.empty()) {
                shared[slot] = {shared[slot].x + own.x, shared[slot].y + own.y, shared[slot].z + own.z,
                                shared[slot].w + own.w};
            } else if (own.xyz() != Float3{}) {
                addForce(atoms.forces, slot, own.xyz());
            }
        }
    }
}

}  // namespace wavemd::md
