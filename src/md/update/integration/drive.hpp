#pragma once

#include <cmath>
#include <numbers>

#include "gpu/small_angles.hpp"
#include "md/model/box.hpp"
#include "md/model/system.hpp"
#include "md/update/integration/move.hpp"

// Accelerations, and the flows that cos-acceleration and deform set up. A thermostat sees and scales only the motion on
// top of a flow: Hess, J. Chem. Phys. 116, 209 (2002).
namespace wavemd::md {

/// The profile of cos-acceleration at a position.
template <class Real>
WAVEMD_HOST_DEVICE Real cosineProfile(const Vec3<Real>& x, const Mat3<Real>& box) {
    const Real turns = x.z / box.z.z;
    return gpu::cosine(Real(2 * std::numbers::pi) * (turns - std::rint(turns)));
}

template <class Real>
struct Drive {
    Mat3<Real> deformation;
    Real cosineAcceleration;
    Real inverseTotalMass;
    bool sparesFlow;  // as in GROMACS, only the thermostats of leap-frog do

    static Drive of(const System& system) {
        const Settings& settings = system.settings;
        double mass = 0;
        for (const float each : system.topology.masses) mass += each;
        return {settings.drive.deformation.as<Real>(), Real(settings.drive.cosineAcceleration), Real(1 / mass),
                settings.integrator == Integrator::leapFrog};
    }

    WAVEMD_HOST_DEVICE Vec3<Real> flowAt(const Vec3<Real>& x, Real profile, const CouplingState<Real>& state) const {
        const Vec3<Real> shares{x.x / state.box.x.x, x.y / state.box.y.y, x.z / state.box.z.z};
        return shares * deformation + Vec3<Real>{profile * state.cosineMomentum * inverseTotalMass, 0, 0};
    }

    /// What to add to a velocity before a move, for the move to accelerate the atom and to leave its flow as it is.
    WAVEMD_HOST_DEVICE Vec3<Real> push(const Move<Real>& move, const Vec3<Real>& x, Vec3<Real> acceleration,
                                       const VelocityFactors<Real>& factors, const CouplingState<Real>& state) const {
        const Real profile = cosineProfile(x, state.box);
        acceleration.x += cosineAcceleration * profile;
        if (!move.coupled || factors.keep == 0) return acceleration * move.kick;
        const Vec3<Real> flow = sparesFlow ? flowAt(x, profile, state) : Vec3<Real>{};
        return (acceleration * move.kick + flow - kicked(flow, {}, factors, state.drag)) / factors.keep;
    }

    /// An atom's kinetic energy on top of the flow, then its terms of MeasureIndex::flow.
    WAVEMD_HOST_DEVICE std::array<Real, 10> sumsOf(const Vec3<Real>& x, const Vec3<Real>& v, Real mass,
                                                   const CouplingState<Real>& state) const {
        const Real profile = cosineProfile(x, state.box);
        const Vec3<Real> own = v - flowAt(x, profile, state);
        const std::array<Real, 6> k = symmetricProduct(own, mass / 2);
        return {k[0], k[1], k[2], k[3], k[4], k[5], mass * own.x, mass * own.y, mass * own.z, 2 * mass * profile * v.x};
    }

    /// What a velocity gains when Box::wrapped() takes its atom to another image.
    WAVEMD_HOST_DEVICE Vec3<Real> onWrapping(const Vec3<Real>& x, const Box<Real>& box) const {
        const Vec3<Real> multiples = (box.wrapped(x) - x) * inverse(box.vectors);
        return Vec3<Real>{std::rint(multiples.x), std::rint(multiples.y), std::rint(multiples.z)} * deformation;
    }
};

}  // namespace wavemd::md
