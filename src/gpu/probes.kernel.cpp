#include "gpu/probes.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::gpu::probes {
namespace {

struct AddUpBody {
    using Arguments = AddUp;
    using SumValue = double;
    static constexpr int sumCount = 3;
    static WAVEMD_DEVICE void run(int item, const AddUp& a, std::array<double, 3>& sums) {
        sums[0] += a.terms[item];
        sums[1] += 1;
    }
    static WAVEMD_DEVICE Sum& sumAt(const AddUp& a, int k) { return a.totals[k]; }
};

struct WaveOperationsBody {
    using Arguments = WaveOperations;
    static constexpr int blocksPerMultiprocessor = 2;
    static WAVEMD_DEVICE void run(const Thread& thread, const WaveOperations& a) {
        const int value = a.values[thread.global()];
        WaveResults& r = a.results[thread.global()];
        r.ballot = thread.ballot(value % 2 != 0);
        r.wide = thread.shuffleXor(value * 0x1p40 + 1, 1);
        r.shuffled = thread.shuffle(value, thread.uniform(thread.waveSize() - 1) - thread.lane());
        r.crossed = thread.shuffleXor(Int3{0, 1, value}, 5).z;
        r.shifted = thread.shuffleUp(value, 3);
        r.sum = thread.waveSum(value);
        r.scan = thread.waveInclusiveScan(value);
        r.oddBelow = popcount(r.ballot & thread.lanesBelow());
    }
};

struct AtomicsBody {
    using Arguments = Atomics;
    static WAVEMD_DEVICE void run(int item, const Atomics& a) {
        Counters& c = a.counters[0];
        a.tickets[item] = atomicAdd(c.count, 1);
        atomicAdd(c.wide, -(std::int64_t{1} << 33));
        atomicAdd(c.real, fastDivide(inverseSqrt(4.F), bitCast<float>(0x3F800000)));
        atomicAdd(c.vector, Float3{1, 2, 3});
        atomicMax(c.highest, item);
        atomicOr(c.bits, 1U << (item % 31));
        if (atomicCompareExchange(c.winner, 0, item + 1) == 0) atomicAdd(c.wins, 1);
    }
};

struct ReverseBody {
    using Arguments = Reverse;
    static constexpr int blockSize = 256;
    static WAVEMD_DEVICE void run(const Thread& thread, const Reverse& a) {
        const SharedSpan<int> tile = thread.dynamicShared<int>();
        const int size = static_cast<int>(tile.size());
        for (int i = thread.inBlock(); i < size; i += blockSize) tile[i] = a.values[thread.block() * size + i];
        if (a.withBarrier) thread.syncBlock();
        for (int i = thread.inBlock(); i < size; i += blockSize)
            a.values[thread.block() * size + i] = tile[size - 1 - i];
    }
};

struct PokeBody {
    using Arguments = Poke;
    static WAVEMD_DEVICE void run(int /*item*/, const Poke& a) {
        // Each round needs the result of the one before, so that the rounds take time.
        for (int round = 0, old = 0; round < a.rounds; ++round) old = atomicAdd(a.target[0], old == -1 ? 2 : 1);
    }
};

const Registration<PokeBody> poke("primitive.poke");
const Registration<AddUpBody> addUp("primitive.sums");
const Registration<WaveOperationsBody> waveOperations("primitive.waves");
const Registration<AtomicsBody> atomics("primitive.atomics");
const Registration<ReverseBody> reverse("primitive.barrier");

}  // namespace
}  // namespace wavemd::gpu::probes
