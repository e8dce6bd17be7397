#include "gpu/kernel.hpp"
#include "md/update/integration/networks_device.hpp"

namespace wavemd::md {
namespace {

struct BlockTeam {
    const gpu::Thread& thread;
    int& vote;

    template <class Work>
    WAVEMD_DEVICE void each(int first, int end, const Work& work) const {
        for (int i = first + thread.inBlock(); i < end; i += thread.blockSize()) work(i);
        thread.syncBlock();
    }

    /// An each() must come between two calls.
    WAVEMD_DEVICE bool any(bool flag) const {
        if (thread.inBlock() == 0) vote = 0;
        thread.syncBlock();
        if (flag) gpu::atomicOr(vote, 1);
        thread.syncBlock();
        return vote != 0;
    }
};

WAVEMD_DEVICE gpu::SharedSpan<Float4> workSpace(const gpu::Thread& thread, const MoveNetworks& /*a*/) {
    return thread.dynamicShared<Float4>();
}

WAVEMD_DEVICE gpu::DeviceSpan<Float4> workSpace(const gpu::Thread& thread, const MoveLargeNetworks& a) {
    return workSpaceOf(a.networks, thread.block());
}

template <class Launch>
struct MoveNetworksBody {
    using Arguments = Launch;
    static constexpr bool startsEarly = true;
    static constexpr int blockSize = NetworkLayout::edgesPerBatch;

    struct Shared {
        gpu::BlockSums<networkSumCount, blockSize> sums;
        int vote;
    };

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const Arguments& a, Shared& shared) {
        const BlockTeam team{thread, shared.vote};
        const NetworkSums sums = NetworkMover(team, a, thread.block(), workSpace(thread, a)).run();
        if (a.move.virialFactor != 0) gpu::addAcrossBlock<MoveNetworksBody>(thread, a, sums, shared.sums);
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) { return constraintVirialAt(a, k); }
};

const gpu::Registration<MoveNetworksBody<MoveNetworks>> moveNetworks("update.networks");
const gpu::Registration<MoveNetworksBody<MoveLargeNetworks>> moveLargeNetworks("update.networks.large");

}  // namespace
}  // namespace wavemd::md
