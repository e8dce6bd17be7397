#pragma once

#include "md/forces/bonded/formulas.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {

/// A position restraint, harmonic or with a flat bottom. Its reference is at fraction * box + offset.
template <class Real>
struct PositionRestraint {
    Vec3<Real> fraction, offset;
    Vec3<Real> k;  // with a flat bottom: 0 along the axes that its shape ignores
    Real radius;   // of a flat bottom; below 0, it keeps the atom out
    int atom;
    bool flatBottom;
};

template <class Real>
struct RestraintTerm {
    Real energy;
    Vec3<Real> force;
    Vec3<Real> virial;  // the diagonal: GROMACS defines no more
};

template <class Real>
WAVEMD_HOST_DEVICE RestraintTerm<Real> restraintTerm(const PositionRestraint<Real>& restraint, const Vec3<Real>& x,
                                                     const Box<Real>& box) {
    const Vec3<Real> d = shortestImage(box, x - (restraint.fraction * box.vectors + restraint.offset));
    Vec3<Real> force = -scaled(restraint.k, d);
    Real energy = -dot(force, d) / 2;
    if (restraint.flatBottom) {
        const Vec3<Real> k = restraint.k;
        const Real r2 = norm2(Vec3<Real>{k.x != 0 ? d.x : 0, k.y != 0 ? d.y : 0, k.z != 0 ? d.z : 0});
        const Real invR = inverseRoot(r2);
        const Real beyond = r2 * invR - std::abs(restraint.radius);
        const Real share = (beyond > 0) == (restraint.radius >= 0) ? beyond * invR : 0;
        energy = energy * share * share;
        force *= share;
    }
    // The arm runs from the point that moves with the box.
    const Vec3<Real> arm =
        d + Vec3<Real>{restraint.offset.x, restraint.offset.y, box.periodicAxes() == 3 ? restraint.offset.z : 0};
    return {energy, force, scaled(arm, force) * Real(-0.5)};
}

/// Those of both kinds. Real is float or double.
template <class Real>
std::vector<PositionRestraint<Real>> positionRestraints(const System& system);

}  // namespace wavemd::md
