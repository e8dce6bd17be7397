#include "gpu/kernel.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/update/integration/kernels.hpp"

namespace wavemd::md {
namespace {

WAVEMD_DEVICE MeasureIndex measureIndexOf(const CouplingView& coupling) {
    return {static_cast<int>(coupling.baths.size())};
}

struct SumMotionBody {
    using Arguments = SumMotion;
    static constexpr int blockSize = 256;
    static constexpr int perGroup = 9;  // the kinetic energy, then the momentum
    static constexpr int sumCount = perGroup * SumMotion::groups;

    static WAVEMD_DEVICE void run(int item, const SumMotion& a, std::array<float, sumCount>& sums) {
        WAVEMD_UNROLL
        for (int turn = 0; turn < SumMotion::placesPerItem; ++turn) {
            const int place = item + turn * a.items;
            if (place < static_cast<int>(a.places.masses.size())) add(place, a, sums);
        }
    }

    static WAVEMD_DEVICE void add(int place, const SumMotion& a, std::array<float, sumCount>& sums) {
        const Float4 velocity = a.places.velocities[place];
        const float mass = a.places.masses[place];
        const AtomTraits traits = a.places.traits[place];
        const bool removed = a.momentum && traits.motionGroup < a.coupling.motions.size();
        WAVEMD_UNROLL
        for (int g = 0; g < SumMotion::groups; ++g) {
            const bool inBath = a.kinetic && traits.bath == a.firstGroup + g;
            const std::array<float, 6> kinetic = symmetricProduct(velocity.xyz(), mass / 2);
            const Float3 momentum = velocity.xyz() * mass;
            WAVEMD_UNROLL
            for (int k = 0; k < 6; ++k) sums[g * perGroup + k] += inBath ? kinetic[k] : 0;
            WAVEMD_UNROLL
            for (int k = 0; k < 3; ++k) {
                sums[g * perGroup + 6 + k] += removed && traits.motionGroup == a.firstGroup + g ? momentum[k] : 0;
            }
        }
    }

    static WAVEMD_DEVICE gpu::Sum& sumAt(const SumMotion& a, int k) {
        const int group = a.firstGroup + k / perGroup;
        const int element = k % perGroup;
        return a.coupling.measures[element < 6 ? MeasureIndex::kinetic(group) + element
                                               : measureIndexOf(a.coupling).momentum(group) + element - 6];
    }
};

struct SumMomentsBody {
    using Arguments = SumMoments;
    using SumValue = double;  // the inertia is a small difference of these sums
    static constexpr int sumCount = 12;

    static WAVEMD_DEVICE void run(int place, const SumMoments& a, std::array<double, sumCount>& sums) {
        const int slot = a.places.slots[place];
        if (slot < 0 || a.places.traits[place].motionGroup != a.group) return;
        const std::array<double, sumCount> moments =
            momentsOf(positionAt(a.atoms, slot).as<double>(), a.places.velocities[place].xyz().as<double>(),
                      a.places.masses[place]);
        WAVEMD_UNROLL
        for (int k = 0; k < sumCount; ++k) sums[k] += moments[k];
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const SumMoments& a, int k) {
        return a.coupling.measures[measureIndexOf(a.coupling).moments(a.group) + k];
    }
};

struct SumDeviationsBody {
    using Arguments = SumDeviations;
    static constexpr int sumCount = 1;

    static WAVEMD_DEVICE void run(int item, const SumDeviations& a, std::array<float, sumCount>& sums) {
        const Edge constraint = a.constraints[item];
        const auto position = [&](int atom) { return positionAt(a.atoms, a.atoms.slotOfAtom[atom]); };
        const Float3 r = a.atoms.cell[0].box.nearestImage(position(constraint.to) - position(constraint.from));
        const float deviation = (norm(r) / constraint.length - 1) * MeasureIndex::perDeviation;
        sums[0] += deviation * deviation;
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const SumDeviations& a, int /*k*/) {
        return a.measures[MeasureIndex::squaredDeviation];
    }
};

const gpu::Registration<SumMotionBody> sumMotion("sums.motion");
const gpu::Registration<SumMomentsBody> sumMoments("sums.moments");
const gpu::Registration<SumDeviationsBody> sumDeviations("sums.constraints");

}  // namespace
}  // namespace wavemd::md
