#pragma once

#include <cstdint>
#include <vector>

#include "md/model/atom_traits.hpp"
#include "md/update/coupling/coupling_state.hpp"
#include "md/update/coupling/random.hpp"

namespace wavemd::md {

/// One pass over the atoms, of which every integrator is made:
///     v <- keep v + kick F / m,    x <- x + drift v,    and the constraints.
template <class Real>
struct Move {
    Real keep = 1;
    Real kick = 0;          // ps
    Real drift = 0;         // ps
    Real perDrift = 0;      // the constraints' displacement times this corrects the velocity
    Real virialFactor = 0;  // the constraints add virialFactor sum r (x) m displacement to the virial
    bool coupled = false;   // the thermostats' factors and the barostat's drag act
    bool stochastic = false;
    bool projects = false;  // the atoms stay, and the constraints act on the velocities
    bool endsStep = false;  // it clears the forces and counts the step

    int stepsAhead() const { return drift > 0 ? 1 : drift < 0 ? -1 : 0; }

    template <class To>
    Move<To> as() const {
        const auto to = [](Real value) { return static_cast<To>(value); };
        return {to(keep), to(kick), to(drift), to(perDrift), to(virialFactor), coupled, stochastic, projects, endsStep};
    }
};

/// No atom of a sound simulation goes this far in one step, in nm: it would pass another without a force between them.
inline double longestMoveOf(const Settings& settings) { return 2 * settings.longestCutOff(); }

template <class Real>
WAVEMD_HOST_DEVICE Vec3<Real> kicked(const Vec3<Real>& v, const Vec3<Real>& impulsePerMass,
                                     const VelocityFactors<Real>& factors, const Mat3<Real>& drag) {
    return v * factors.keep + (impulsePerMass - drag * v) * factors.gain;
}

/// Quantiles of the normal distribution, scaled to a variance of exactly 1. Random bits pick the noise of sd from them.
inline constexpr std::uint32_t noiseTableSize = 1U << 14;
std::vector<float> makeNoiseTable();

/// What friction and noise add to a velocity. The atom moves by half of it times the time step: Goga, Rzepiela,
/// de Vries, Marrink and Berendsen, J. Chem. Theory Comput. 8, 3637 (2012).
template <class Real, class Table>
WAVEMD_HOST_DEVICE Vec3<Real> frictionKick(const Vec3<Real>& v, Real inverseMass, const VelocityFactors<Real>& factors,
                                           const Table& table, std::int64_t seed, std::int64_t step, int atom) {
    const auto bits = randomBits(seed, step, RandomUse::friction, static_cast<std::uint32_t>(atom));
    const Vec3<Real> normal{table[bits[0] % noiseTableSize], table[bits[1] % noiseTableSize],
                            table[bits[2] % noiseTableSize]};
    return v * (factors.friction - 1) + normal * (factors.noise * std::sqrt(inverseMass));
}

/// Applies to one atom what the coupling has just decided. `motion` is zero for an atom that keeps its motion.
template <class Real>
WAVEMD_HOST_DEVICE void followCoupling(Vec3<Real>& x, Vec3<Real>& v, const AtomTraits& traits, const CouplingPlan& plan,
                                       const CouplingState<Real>& state, const HeatBath<Real>& bath,
                                       const BulkMotion<Real>& motion, Real motionPeriod) {
    if (plan.removesMotion) v -= traits.withoutFrozen(motion.velocity + cross(motion.spin, x - motion.centre));
    if (plan.correctsPositions) x -= traits.withoutFrozen(motion.velocity) * (motionPeriod / 2);
    if (plan.endsChainPeriod) v *= bath.chainScale;
    if (plan.scalesBox) {
        x += traits.withoutFrozen(x * state.strain);
        v += traits.withoutFrozen(v * state.velocityStrain);
    }
}

/// The six elements of factor a (x) a, in the order of MeasureIndex.
template <class Real>
WAVEMD_HOST_DEVICE std::array<Real, 6> symmetricProduct(const Vec3<Real>& a, Real factor) {
    const Vec3<Real> b = a * factor;
    return {a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z};
}

/// An atom's terms of MeasureIndex::moments.
WAVEMD_HOST_DEVICE std::array<double, 12> momentsOf(const Double3& x, const Double3& v, double mass) {
    const Double3 first = x * mass;
    const Double3 turn = cross(first, v);
    const std::array<double, 6> s = symmetricProduct(x, mass);
    return {first.x, first.y, first.z, turn.x, turn.y, turn.z, s[0], s[1], s[2], s[3], s[4], s[5]};
}

}  // namespace wavemd::md
