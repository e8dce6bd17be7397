#pragma once

#include "md/atoms/atoms_device.hpp"
#include "md/update/integration/kernels.hpp"

// The parts of a Move that concern one atom.
namespace wavemd::md {

WAVEMD_DEVICE Float3 forceFor(const MoveArguments& a, int slot) {
    return a.move.kick != 0 ? readForce(a.atoms.forces, slot) : Float3{};
}

/// The velocity before the constraints. `velocity.w` is 1 / m.
WAVEMD_DEVICE Float3 kickedVelocity(const MoveArguments& a, const AtomTraits& traits, const Float4& velocity,
                                    const Float3& force) {
    const Float3 impulse = velocity.w > 0 ? force * (velocity.w * a.move.kick) : Float3{};
    if (!a.move.coupled) return traits.withoutFrozen(velocity.xyz() * a.move.keep + impulse);
    const VelocityFactors<float> factors = a.coupling.baths[traits.bath].factors;
    return traits.withoutFrozen(kicked(velocity.xyz(), impulse, factors, a.coupling.state[0].drag));
}

WAVEMD_DEVICE Float3 frictionKickAt(const MoveArguments& a, int place, const AtomTraits& traits, const Float3& velocity,
                                    float inverseMass, std::int64_t step) {
    const VelocityFactors<float> factors = a.coupling.baths[traits.bath].factors;
    return traits.withoutFrozen(
        frictionKick(velocity, inverseMass, factors, a.noise, a.seed, step, a.places.atoms[place]));
}

WAVEMD_DEVICE bool isSoundMove(const MoveArguments& a, const Float3& move) {
    return norm2(move) < a.longestMove * a.longestMove;
}

/// Whether a move to `position` leaves an atom within its Leeway. `origin` is its entry of PlacesView::origins.
WAVEMD_DEVICE bool keepsLeeway(const GroupMove& a, int place, const Float4& origin, const Float3& position,
                               const Float3& move) {
    float leeway = origin.w;
    if (norm2(move) > a.stride * a.stride) {
        leeway = std::max(leeway - (norm2(move) * gpu::inverseSqrt(norm2(move)) - a.stride) * a.penalty, 0.0F);
        a.places.origins[place].w = leeway;
    }
    return norm2(position - origin.xyz()) <= leeway * leeway;
}

/// The step that a kernel of the groups is taking.
WAVEMD_DEVICE std::int64_t stepOf(const GroupMove& a) { return a.steps[a.parity]; }

WAVEMD_DEVICE gpu::Sum& constraintVirialAt(const MoveArguments& a, int element) {
    return a.coupling.measures[MeasureIndex::constraintVirial + element];
}

}  // namespace wavemd::md
