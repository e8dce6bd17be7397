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

void moveNetworksOnCpu(const MoveNetworks& a) {
    const int batches = static_cast<int>(a.networks.batches.size());
#pragma omp parallel for schedule(dynamic) if (batches > 1)
    for (int batch = 0; batch < batches; ++batch) {
        const OneThread team;
        const std::array<float, 9> virial = NetworkMover<OneThread>(team, a, batch).run();
        for (int k = 0; k < 9; ++k) gpu::addTo(constraintVirialAt(a, k), virial[k]);
    }
}

const gpu::CpuTwin<MoveNetworks> moveNetworksTwin(&moveNetworksOnCpu);

}  // namespace
}  // namespace wavemd::md
