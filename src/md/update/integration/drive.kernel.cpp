#include "md/atoms/atoms_device.hpp"
#include "md/update/integration/kernels.hpp"

namespace wavemd::md {
namespace {

struct PushAtomsBody {
    using Arguments = PushAtoms;
    static WAVEMD_DEVICE void run(int place, const PushAtoms& a) {
        const Float4 velocity = a.places.velocities[place];
        if (velocity.w == 0) return;
        const AtomTraits traits = a.places.traits[place];
        const Float3 x = positionAt(a.atoms, a.places.slots[place]);
        const Float3 acceleration = a.accelerations.empty() ? Float3{} : a.accelerations[traits.accelerationGroup];
        const Float3 change =
            a.wraps ? a.drive.onWrapping(x, a.atoms.cell[0].box)
                    : a.drive.push(a.move, x, acceleration, a.coupling.baths[traits.bath].factors, a.coupling.state[0]);
        a.places.velocities[place] = withW(velocity.xyz() + traits.withoutFrozen(change), velocity.w);
    }
};

struct SumBesideFlowBody {
    using Arguments = SumBesideFlow;
    static constexpr int sumCount = 10;
    static WAVEMD_DEVICE void run(int place, const Arguments& a, std::array<float, sumCount>& sums) {
        const int slot = a.places.slots[place];
        if (slot < 0 || a.places.traits[place].bath != a.bath) return;
        const Float4 velocity = a.places.velocities[place];
        const std::array<float, sumCount> terms =
            a.drive.sumsOf(positionAt(a.atoms, slot), velocity.xyz(), a.places.masses[place], a.coupling.state[0]);
        WAVEMD_UNROLL
        for (int k = 0; k < sumCount; ++k) sums[k] += terms[k];
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) {
        return a.coupling.measures[k < 6 ? MeasureIndex::kinetic(a.bath) + k : MeasureIndex::flow + k - 6];
    }
};

const gpu::Registration<PushAtomsBody> pushAtoms("update.drive");
const gpu::Registration<SumBesideFlowBody> sumBesideFlow("sums.flow");

}  // namespace
}  // namespace wavemd::md
