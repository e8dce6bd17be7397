#pragma once

#include <numbers>

#include "gpu/small_angles.hpp"
#include "md/forces/bonded/geometry.hpp"
#include "md/model/interactions.hpp"
#include "md/model/pair_formulas.hpp"

// The potentials of listed interactions. Angles are in radians; interactions.hpp has the equations.
namespace wavemd::md {

/// A function of one variable and its derivative.
template <class Real>
struct Curve {
    Real value, slope;
};

template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> harmonic(Real deviation, Real k) {
    return {k * deviation * deviation / 2, k * deviation};
}

/// The same angle between -pi and pi.
template <class Real>
WAVEMD_HOST_DEVICE Real principalAngle(Real angle) {
    return angle - Real(2 * std::numbers::pi) * std::rint(angle * Real(std::numbers::inv_pi / 2));
}

/// The sum of c[n] x^n.
template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> quintic(Real x, const std::array<Real, 6>& c) {
    Curve<Real> sum{c[5], 0};
    WAVEMD_UNROLL
    for (int n = 4; n >= 0; --n) sum = {sum.value * x + c[n], sum.slope * x + sum.value};
    return sum;
}

/// k (1 + cos(n angle - phase))
template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> periodic(Real angle, Real phase, Real k, Real n) {
    const Real argument = n * angle - phase;
    return {k * (1 + gpu::cosine(argument)), -k * n * gpu::sine(argument)};
}

/// k (cos - cos0)^2 / (2 sin^2), with its slope by the angle.
template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> restricted(Real cosine, Real sine, Real cosine0, Real k) {
    const Real ratio = (cosine - cosine0) / sine;
    return {k * ratio * ratio / 2, -k * ratio * (1 - cosine * cosine0) / (sine * sine)};
}

/// The energy of up to four atoms, and its gradient by their links.
template <class Real>
struct LinkedTerm {
    Real energy{};
    Links<Real, 3> gradient{};
};

template <class Real>
WAVEMD_HOST_DEVICE PairTerm<Real> harmonicBond(Real r2, Real length, Real k) {
    const Real invR = inverseRoot(r2);
    const Curve<Real> v = harmonic(r2 * invR - length, k);
    return {v.value, -v.slope * invR};
}

template <class Real>
WAVEMD_HOST_DEVICE PairTerm<Real> morseBond(Real r2, Real length, Real depth, Real beta) {
    const Real invR = inverseRoot(r2);
    const Real rise = -std::expm1(beta * (length - r2 * invR));
    return {depth * rise * rise, -2 * depth * beta * rise * (1 - rise) * invR};
}

/// Flat from `low` to `high`, harmonic on both sides, and linear beyond `linearFrom`.
template <class Real>
WAVEMD_HOST_DEVICE PairTerm<Real> restraintBond(Real r2, Real low, Real high, Real linearFrom, Real k) {
    const Real invR = inverseRoot(r2);
    const Real r = r2 * invR;
    const Real inside = r <= high ? r : std::min(r, linearFrom);
    const Curve<Real> v = harmonic(r < low ? r - low : r <= high ? 0 : inside - high, k);
    return {v.value + v.slope * (r - inside), -v.slope * invR};
}

template <class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> alongLink(const Vec3<Real>& link, const PairTerm<Real>& term) {
    return {term.energy, {link * -term.forceOverR, {}, {}}};
}

/// For the angle at the second atom: `bend` is bendOf(-link 0, link 1).
template <class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> alongBend(const Bend<Real>& bend, const Curve<Real>& v) {
    return {v.value, {bend.byFirst * -v.slope, bend.bySecond * v.slope, {}}};
}

template <class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> alongTwist(const Twist<Real>& twist, const Curve<Real>& v) {
    return {v.value, {twist.gradient[0] * v.slope, twist.gradient[1] * v.slope, twist.gradient[2] * v.slope}};
}

/// A harmonic angle, with Urey and Bradley's spring between its ends unless k13 is 0.
template <class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> harmonicAngle(const Links<Real, 3>& links, Real angle0, Real k, Real r13,
                                                  Real k13) {
    const Bend<Real> bend = bendOf(-links[0], links[1]);
    LinkedTerm<Real> term = alongBend(bend, harmonic(bend.angle() - angle0, k));
    if (k13 != 0) {
        const Vec3<Real> across = links[0] + links[1];
        const PairTerm<Real> spring = harmonicBond(norm2(across), r13, k13);
        term.energy += spring.energy;
        term.gradient[0] -= across * spring.forceOverR;
        term.gradient[1] -= across * spring.forceOverR;
    }
    return term;
}

/// k sin(theta1)^3 sin(theta2)^3 (a0 + a1 cos(phi) + ... + a4 cos(phi)^4)
template <class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> bendingTorsion(const Links<Real, 3>& links, const Twist<Real>& twist,
                                                   const std::array<Real, 6>& p) {
    const Bend<Real> first = bendOf(links[0], links[1]);
    const Bend<Real> second = bendOf(links[1], links[2]);
    const Curve<Real> series = quintic<Real>(twist.cosine, {p[1], p[2], p[3], p[4], p[5], 0});
    const Real sines = first.sine * second.sine;
    const Real scale = p[0] * sines * sines;
    LinkedTerm<Real> term =
        alongTwist(twist, {scale * sines * series.value, -scale * sines * series.slope * twist.sine});
    const Real byFirstAngle = 3 * scale * series.value * first.cosine * second.sine;
    const Real bySecondAngle = 3 * scale * series.value * first.sine * second.cosine;
    term.gradient[0] += first.byFirst * byFirstAngle;
    term.gradient[1] += first.bySecond * byFirstAngle + second.byFirst * bySecondAngle;
    term.gradient[2] += second.bySecond * bySecondAngle;
    return term;
}

/// Of the angle between link 0 and either link 2 or the z axis.
template <class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> angleRestraint(const Links<Real, 3>& links, bool toAxis,
                                                   const std::array<Real, 6>& p) {
    const Bend<Real> bend = bendOf(links[0], toAxis ? Vec3<Real>{0, 0, 1} : links[2]);
    const Curve<Real> v = periodic(bend.angle(), p[2] * p[0] + Real(std::numbers::pi), p[1], p[2]);
    return {v.value, {bend.byFirst * v.slope, {}, bend.bySecond * (toAxis ? 0 : v.slope)}};
}

template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> improperPotential(const Twist<Real>& twist, Real angle0, Real k) {
    return harmonic(principalAngle(twist.angle() - angle0), k);
}

/// The kinds that depend on the dihedral angle alone, as far as strands may leave them out.
template <bool restricts = true, class Real>
WAVEMD_HOST_DEVICE Curve<Real> loneDihedralPotential(InteractionKind kind, const Twist<Real>& twist,
                                                     const std::array<Real, 6>& p) {
    if (restricts && kind == InteractionKind::restrictedTorsion)
        return restricted(twist.cosine, twist.sine, p[0], p[1]);
    if (kind != InteractionKind::dihedralRestraint) return periodic(twist.angle(), p[0], p[1], p[2]);
    const Real deviation = principalAngle(twist.angle() - p[0]);
    return harmonic(std::copysign(std::max(std::abs(deviation) - p[1], Real(0)), deviation), p[2]);
}

/// Ryckaert and Bellemans's.
template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> seriesPotential(const Twist<Real>& twist, const std::array<Real, 6>& p) {
    const Curve<Real> series = quintic(-twist.cosine, p);
    return {series.value, series.slope * twist.sine};
}

/// Any kind that depends on the dihedral angle alone.
template <class Real>
WAVEMD_HOST_DEVICE Curve<Real> dihedralPotential(InteractionKind kind, const Twist<Real>& twist,
                                                 const std::array<Real, 6>& p) {
    if (kind == InteractionKind::improperDihedral) return improperPotential(twist, p[0], p[1]);
    const bool isSeries = kind == InteractionKind::ryckaertBellemans || kind == InteractionKind::fourierDihedral;
    return isSeries ? seriesPotential(twist, p) : loneDihedralPotential(kind, twist, p);
}

/// Those of `plainKinds` (kinds.hpp) that strands may leave out, with the parameters that formulaParameters() gives.
template <bool restricts = true, class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> plainTerm(InteractionKind kind, const Links<Real, 3>& links,
                                              const std::array<Real, 6>& p) {
    const Real r2 = norm2(links[0]);
    switch (kind) {
        case InteractionKind::bond:
        case InteractionKind::harmonicPotential: return alongLink(links[0], harmonicBond(r2, p[0], p[1]));
        case InteractionKind::gromosBond: {
            const Curve<Real> v = harmonic(r2 - p[0], p[1]);
            return alongLink(links[0], {v.value / 2, -v.slope});
        }
        case InteractionKind::morseBond: return alongLink(links[0], morseBond(r2, p[0], p[1], p[2]));
        case InteractionKind::restraintBond: return alongLink(links[0], restraintBond(r2, p[0], p[1], p[2], p[3]));
        case InteractionKind::gromosAngle:
        case InteractionKind::restrictedAngle: {
            const Bend<Real> bend = bendOf(-links[0], links[1]);
            if (restricts && kind != InteractionKind::gromosAngle)
                return alongBend(bend, restricted(bend.cosine, bend.sine, p[0], p[1]));
            const Curve<Real> v = harmonic(bend.cosine - p[0], p[1]);
            return alongBend(bend, {v.value, -v.slope * bend.sine});
        }
        case InteractionKind::angleRestraint:
        case InteractionKind::angleRestraintZ:
            return angleRestraint(links, kind == InteractionKind::angleRestraintZ, p);
        default: break;
    }
    const Twist<Real> twist = twistOf(links[0], links[1], links[2]);
    if (restricts && kind == InteractionKind::bendingTorsion) return bendingTorsion(links, twist, p);
    return alongTwist(twist, loneDihedralPotential<restricts>(kind, twist, p));
}

/// Any of `plainKinds`. Without `restricts`, it has no code for restricted terms and bending-torsion.
template <bool restricts = true, class Real>
WAVEMD_HOST_DEVICE LinkedTerm<Real> anyPlainTerm(InteractionKind kind, const Links<Real, 3>& links,
                                                 const std::array<Real, 6>& p) {
    using enum InteractionKind;
    if (kind == angle || kind == ureyBradley) return harmonicAngle(links, p[0], p[1], p[2], p[3]);
    if (kind != ryckaertBellemans && kind != fourierDihedral && kind != improperDihedral)
        return plainTerm<restricts>(kind, links, p);
    const Twist<Real> twist = twistOf(links[0], links[1], links[2]);
    return alongTwist(twist,
                      kind == improperDihedral ? improperPotential(twist, p[0], p[1]) : seriesPotential(twist, p));
}

template <class Real>
struct OneFourTerm {
    Real lj, coulomb, forceOverR;
};

/// Plain LJ and Coulomb, with no cut-off or modifier.
template <class Real>
WAVEMD_HOST_DEVICE OneFourTerm<Real> oneFourPair(Real r2, const ScaledLj<Real>& lj, Real qq) {
    // A pair whose repulsion is far below that of atoms may lie inside the usual floor, and needs a lower one.
    const Real leastR2 = lj.twelve > Real(1e-25) ? Real(smallestPairDistance2) : Real(1e-12);
    const Real invR = inverseRoot(std::max(r2, leastR2));
    const PairTerm<Real> term = shiftedLj(invR * invR, lj, PairConstants<Real>{});
    return {term.energy, qq * invR, term.forceOverR + qq * invR * invR * invR};
}

/// What cancels the meshes for an excluded pair that the pair kernel does not reach. Both parts count as short-range.
template <class Real>
WAVEMD_HOST_DEVICE OneFourTerm<Real> farExclusion(Real r2, Real chargeProduct, Real c6OfMesh,
                                                  const PairConstants<Real>& c) {
    OneFourTerm<Real> term{};
    if (c.ewaldBeta > 0 && r2 >= c.coulombCutOff2) {
        const PairTerm<Real> mesh = ewaldMeshPart(r2, c.ewaldBeta);
        term.coulomb = -c.coulombScale * chargeProduct * mesh.energy;
        term.forceOverR = -c.coulombScale * chargeProduct * mesh.forceOverR;
    }
    if (c.ljBeta > 0 && r2 >= c.vdwCutOff2) {
        const PairTerm<Real> mesh = ljMeshPart(r2, c.ljBeta);
        term.lj = c6OfMesh * mesh.energy;
        term.forceOverR += c6OfMesh * mesh.forceOverR;
    }
    return term;
}

}  // namespace wavemd::md
