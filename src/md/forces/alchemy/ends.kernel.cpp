#include "md/atoms/atoms_device.hpp"
#include "md/forces/alchemy/alchemy_kernels.hpp"

namespace wavemd::md {
namespace {

struct GrowLambdasBody {
    using Arguments = GrowLambdas;
    static WAVEMD_DEVICE void run(int /*item*/, const GrowLambdas& a) {
        a.atoms.lambdas[0] =
            lambdasAlong(a.start + static_cast<double>(a.atoms.step[0]) * a.rate, a.states).as<float>();
    }
};

struct CopyToEndsBody {
    using Arguments = CopyToEnds;
    static WAVEMD_DEVICE void run(int slot, const CopyToEnds& a) {
        const Float4 xq = a.xq[slot];
        const AtomEnds ends = a.ends[slot];
        a.to[1][slot] = withW(xq.xyz(), ends.charge[1]);
        a.to[0][slot] = withW(xq.xyz(), ends.charge[0]);
    }
};

struct MixEndsBody {
    using Arguments = MixEnds;
    static WAVEMD_DEVICE void run(int item, const MixEnds& a) {
        const float lambda = a.atoms.lambdas[0][a.lambda];
        if (item < a.slots) {
            const Float3 inA = readForce(a.forces[0], item);
            const Float3 inB = takeForce(a.forces[1], item);
            clearForce(a.forces[0], item);
            addForce(a.atoms.forces, item, inA * (1 - lambda) + inB * lambda);
        }
        if (item < a.totals) {
            const Ends<double> ends{a.sums[0][item].value(), a.sums[1][item].value()};
            a.sums[0][item] = a.sums[1][item] = {};
            gpu::addTo(a.atoms.totals[item], mixed(ends, lambda));
            if (item < energyTermCount)
                gpu::addTo(a.atoms.totals[TotalIndex::linearSlope(a.lambda)], ends[1] - ends[0]);
        }
    }
};

const gpu::Registration<GrowLambdasBody> growLambdas("alchemy.lambdas");
const gpu::Registration<CopyToEndsBody> copyToEnds("alchemy.copy");
const gpu::Registration<MixEndsBody> mixEnds("alchemy.mix");

}  // namespace
}  // namespace wavemd::md
