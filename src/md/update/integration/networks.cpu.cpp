#include "gpu/kernel.hpp"
#include "md/update/integration/networks_device.hpp"

namespace wavemd::md {
namespace {

struct OneThread {
    template <class Work>
    void each(int first, int end, const Work& work) const {
        for (int i = first; i < end; ++i) work(i);
    }
    static bool any(bool flag) { return flag; }
};

void moveNetworksOnCpu(const NetworkMove& a) {
    const int batches = static_cast<int>(a.networks.batches.size());
#pragma omp parallel for schedule(dynamic) if (batches > 1)
    for (int batch = 0; batch < batches; ++batch) {
        const OneThread team;
        const NetworkSums sums = NetworkMover(team, a, batch, workSpaceOf(a.networks, batch)).run();
        for (int k = 0; k < networkSumCount; ++k) gpu::addTo(constraintVirialAt(a, k), sums[k]);
    }
}

const gpu::CpuTwin<MoveNetworks> moveNetworksTwin([](const MoveNetworks& a) { moveNetworksOnCpu(a); });
const gpu::CpuTwin<MoveLargeNetworks> moveLargeNetworksTwin([](const MoveLargeNetworks& a) { moveNetworksOnCpu(a); });

}  // namespace
}  // namespace wavemd::md
