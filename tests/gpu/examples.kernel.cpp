#include "gpu/examples.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::gpu::probes {
namespace {

struct SquareBody {
    using Arguments = Square;
    static WAVEMD_DEVICE void run(int item, const Square& a) { a.values[item] *= a.values[item]; }
};

struct MisbehaveBody {
    using Arguments = Misbehave;
    struct Shared {
        float value;
    };
    static WAVEMD_DEVICE void run(const Thread& thread, const Misbehave& a, Shared& shared) {
        if (a.mistake == Mistake::barrierInBranch && thread.lane() != 7) thread.syncBlock();
        if (a.mistake == Mistake::shuffleInBranch && thread.lane() < 16) a.values[0] = thread.shuffle(1.0F, 0);
        if (a.mistake == Mistake::twoBarriers && thread.waveInBlock() == 0) thread.syncBlock();
        if (a.mistake == Mistake::twoBarriers && thread.waveInBlock() != 0) thread.syncBlock();
        if (a.mistake == Mistake::notUniform) a.values[thread.uniform(thread.lane() / 31)] = 0;
        if (a.mistake == Mistake::index) a.values[thread.inBlock()] = 0;
        if (a.mistake == Mistake::staleShared) a.values[0] = shared.value;
    }
};

const Registration<SquareBody> square("probe.square");
const Registration<MisbehaveBody> misbehave("probe.misbehave");

}  // namespace
}  // namespace wavemd::gpu::probes
