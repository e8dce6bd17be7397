// Shares the pair kernel's clusters among the cpu device's threads.

#include <omp.h>

#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "md/atoms/atoms_device.hpp"
#include "md/forces/pairs/cpu_pairs.hpp"

namespace wavemd::md {
namespace {

/// The share of the work that is done at the end of each chunk. Under fixed point it depends on the list alone, and so
/// do the bits. Otherwise each thread starts with one long chunk, and short ones then make up for slow threads.
std::vector<double> chunkShares(int clusters, bool fixedPoint) {
    const int threads = omp_get_max_threads();
    const int longChunks = fixedPoint ? std::clamp(clusters / 128, 1, 64) : threads;
    const int shortChunks = fixedPoint || threads == 1 ? 0 : std::min(16 * threads, clusters / 64);
    const double inLongChunks = shortChunks == 0 ? 1 : 0.7;
    std::vector<double> shares;
    for (int k = 1; k <= longChunks; ++k) shares.push_back(inLongChunks * k / longChunks);
    for (int k = 1; k <= shortChunks; ++k) shares.push_back(inLongChunks + (1 - inLongChunks) * k / shortChunks);
    return shares;
}

std::vector<int> chunkStarts(const PairArguments& a) {
    const int clusters = static_cast<int>(a.list.innerCounts.size());
    const std::vector<double> shares = chunkShares(clusters, !a.atoms.forces.fixed.empty());
    const auto work = [&](int cluster) -> std::int64_t {
        const InnerCounts inner = a.list.innerCounts[cluster];
        const OuterCounts outer = a.list.outerCounts[cluster];
        // LJ about doubles the time of a pair.
        return inner.masked == 0 ? 0 : (outer.withLj + outer.withoutLj) * clusterSize + outer.withLj * inner.ljAtoms;
    };
    std::int64_t total = 0;
    for (int cluster = 0; cluster < clusters; ++cluster) total += work(cluster);
    std::vector<int> starts{0};
    std::int64_t done = 0;
    for (int cluster = 0; cluster < clusters; done += work(cluster++)) {
        if (starts.size() < shares.size() &&
            static_cast<double>(done) > shares[starts.size() - 1] * static_cast<double>(total)) {
            starts.push_back(cluster);
        }
    }
    starts.push_back(clusters);
    return starts;
}

constexpr std::size_t slotsPerLock = 512;

/// Adds a thread's forces to the shared ones, and clears them. Threads start at different places, and so seldom meet.
void handOver(std::vector<Float4>& own, const ForceSums& sums, std::vector<std::mutex>& locks, std::size_t firstPart) {
    Float4* shared = gpu::rawPointer(sums.floats);
    for (std::size_t turn = 0; turn < locks.size(); ++turn) {
        const std::size_t part = (firstPart + turn) % locks.size();
        const auto forces = std::span(own).subspan(part * slotsPerLock, slotsPerLock);
        if (std::ranges::all_of(forces, [](const Float4& force) { return force.xyz() == Float3{}; })) continue;
        const std::lock_guard lock(locks[part]);
        const std::size_t end = std::min((part + 1) * slotsPerLock, sums.floats.size() + sums.fixed.size());
        for (std::size_t slot = part * slotsPerLock; slot < end; ++slot) {
            const Float4 force = std::exchange(own[slot], {});
            if (sums.fixed.empty()) {
                shared[slot] = {shared[slot].x + force.x, shared[slot].y + force.y, shared[slot].z + force.z,
                                shared[slot].w + force.w};
            } else if (force.xyz() != Float3{}) {
                addForce(sums, static_cast<int>(slot), force.xyz());
            }
        }
    }
}

void addPairsOnCpu(const PairArguments& a, const PairTask& task) {
    const std::vector<int> starts = chunkStarts(a);
    const int chunks = static_cast<int>(starts.size()) - 1;
    std::vector<std::mutex> locks((a.atoms.xq.size() + slotsPerLock - 1) / slotsPerLock);
    const bool fixedPoint = !a.atoms.forces.fixed.empty();
#pragma omp parallel
    {
        thread_local std::vector<Float4> forces;  // zeros between uses
        forces.resize(std::max(forces.size(), locks.size() * slotsPerLock));
        const std::size_t firstPart = locks.size() * omp_get_thread_num() / omp_get_num_threads();
#pragma omp for schedule(dynamic) nowait
        for (int chunk = 0; chunk < chunks; ++chunk) {
            addPairChunk({&a, task, starts[chunk], starts[chunk + 1], forces.data()});
            if (fixedPoint) handOver(forces, a.atoms.forces, locks, firstPart);
        }
        if (!fixedPoint) handOver(forces, a.atoms.forces, locks, firstPart);
    }
}

template <int variant>
struct PairTwin {
    gpu::CpuTwin<AddPairForces<variant>> twin{
        [](const AddPairForces<variant>& a) { addPairsOnCpu(a, pairVariants[variant].task); }};
};

template <class Sequence>
struct PairTwins;
template <int... variants>
struct PairTwins<std::integer_sequence<int, variants...>> : PairTwin<variants>... {};

const PairTwins<std::make_integer_sequence<int, pairVariantCount>> twins;

}  // namespace
}  // namespace wavemd::md
