#include "gpu/kernel.hpp"
#include "md/forces/pairs/pair_kernel.hpp"

namespace wavemd::md {
namespace {

struct SumClusterTotalsBody {
    using Arguments = SumClusterTotals;
    using SumValue = double;             // the energies are small differences between large ones of the clusters
    static constexpr int sumCount = 11;  // the virial, then the energies

    static WAVEMD_DEVICE void run(int item, const Arguments& a, std::array<double, sumCount>& sums) {
        WAVEMD_UNROLL
        for (int turn = 0; turn < Arguments::clustersPerItem; ++turn) {
            const int cluster = item + turn * a.items;
            if (cluster >= static_cast<int>(a.counts.size())) continue;
            const auto [on, below, energies] = a.ofCluster[cluster].parts;
            if (a.counts[cluster].masked == 0) continue;  // it has no atoms, and was left as it was
            const std::array<float, sumCount> terms{on.x,    below.x, below.y, below.x,    on.y,      below.z,
                                                    below.y, below.z, on.z,    energies.x, energies.y};
            WAVEMD_UNROLL
            for (int k = 0; k < sumCount; ++k) sums[k] += terms[k];
        }
    }

    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) {
        const EnergyTerm term = k == 9 ? EnergyTerm::coulombShortRange : EnergyTerm::ljShortRange;
        return a.totals[k < 9 ? TotalIndex::virial(0, k) : TotalIndex::energy(term)];
    }
};

const gpu::Registration<SumClusterTotalsBody> clusterSums("sums.pairs");

}  // namespace
}  // namespace wavemd::md
