#include "md/update/integration/perturbed_update.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::md {
namespace {

struct SumMassSlopeBody {
    using Arguments = SumMassSlope;
    static constexpr int sumCount = 1;

    static WAVEMD_DEVICE void run(int item, const SumMassSlope& a, std::array<float, sumCount>& sums) {
        const Float4 velocity = a.perturbed.velocities[a.perturbed.places[item]];
        sums[0] += a.perturbed.masses[item].y * norm2(velocity.xyz()) / 2;
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const SumMassSlope& a, int /*k*/) {
        return a.measures[MeasureIndex::massSlope];
    }
};

struct FollowLambdasBody {
    using Arguments = FollowLambdas;

    static WAVEMD_DEVICE float massAt(const FollowLambdas& a, Float2 mass) {
        return mass.x + a.lambdas[0][Lambda::mass] * mass.y;
    }
    static WAVEMD_DEVICE float lengthAt(const FollowLambdas& a, Float2 length) {
        return length.x + (a.lambdas[0][Lambda::bonded] + a.ahead) * length.y;
    }
    static WAVEMD_DEVICE float mobilityOf(const FollowLambdas& a, int node) {
        const float mass = massAt(a, a.nodeMasses[node]);
        return mass > 0 ? 1 / mass : 0;
    }
    /// Other items are writing the edges' scales, so this works them out anew.
    static WAVEMD_DEVICE float scaleOf(const FollowLambdas& a, int e) {
        return gpu::inverseSqrt(mobilityOf(a, a.edges[e].from) + mobilityOf(a, a.edges[e].to));
    }

    static WAVEMD_DEVICE void setEdge(int e, const FollowLambdas& a) {
        const float scale = scaleOf(a, e);
        const int from = a.edges[e].from;
        a.edges[e].length = lengthAt(a, a.networks.lengths[e]);
        a.edges[e].scale = scale;
        WAVEMD_NO_UNROLL
        for (int n = a.networks.neighbourStarts[e]; n < a.networks.neighbourStarts[e + 1]; ++n) {
            const EdgeNeighbour other = a.neighbours[n];
            const int shared =
                a.edges[other.edge].from == from || a.edges[other.edge].to == from ? from : a.edges[e].to;
            a.neighbours[n].weight =
                std::copysign(mobilityOf(a, shared) * scale * scaleOf(a, other.edge), other.weight);
        }
    }

    static WAVEMD_DEVICE void run(int item, const FollowLambdas& a) {
        const auto isIn = [&](const auto& span) { return item < static_cast<int>(span.size()); };
        if (isIn(a.perturbed.places)) {
            const int place = a.perturbed.places[item];
            const float mass = a.massOfPlace[place] = massAt(a, a.perturbed.masses[item]);
            if (a.perturbed.velocities[place].w > 0) a.perturbed.velocities[place].w = 1 / mass;
        }
        if (isIn(a.motions)) a.motions[item].mass = massAt(a, a.groupMasses[item]);
        if (isIn(a.measured)) a.measured[item].length = lengthAt(a, a.measuredLengths[item]);
        if (isIn(a.edges)) setEdge(item, a);
    }
};

const gpu::Registration<SumMassSlopeBody> sumMassSlope("alchemy.kinetic");
const gpu::Registration<FollowLambdasBody> followLambdas("alchemy.update");

}  // namespace
}  // namespace wavemd::md
