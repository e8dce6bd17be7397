#pragma once

#include "bias/nmr/tables.hpp"
#include "md/forces/bonded/geometry.hpp"

// Orientation restraints: Hess and Scheek, J. Magn. Reson. 164, 19 (2003). A step fits the molecule onto its reference,
// sums each experiment's equations for its order tensor S, and then adds the forces. `Atoms` is as in distances.hpp.
namespace wavemd::nmr {

/// The rotation R that takes x nearest to the reference, from c = sum of m x (x) reference. Its quaternion is the
/// leading eigenvector of Horn's matrix, J. Opt. Soc. Am. A 4, 629 (1987), which squaring that matrix singles out.
template <class Real>
WAVEMD_HOST_DEVICE Mat3<Real> bestRotation(const Mat3<Real>& c) {
    const Real shift = std::sqrt(3 * (norm2(c.x) + norm2(c.y) + norm2(c.z)));  // no eigenvalue is then below 0
    // The matrix is [[corner, edge], [edge, block]].
    Real corner = trace(c) + shift;
    Vec3<Real> edge{c.y.z - c.z.y, c.z.x - c.x.z, c.x.y - c.y.x};
    Mat3<Real> block = c + transposed(c) + diagonalMatrix(Vec3<Real>{1, 1, 1} * (shift - trace(c)));
    WAVEMD_NO_UNROLL
    for (int round = 0; round < 20; ++round) {
        const Real scale = 1 / (corner + trace(block));
        const Real a = corner * scale;
        const Vec3<Real> b = edge * scale;
        const Mat3<Real> d = block * scale;
        corner = a * a + norm2(b);
        edge = b * a + d * b;
        block = outer(b, b) + d * d;
    }
    // It is now q (x) q, and R = (w^2 - v.v) + 2 v (x) v + 2 w [v]x.
    const Mat3<Real> turn{{0, -edge.z, edge.y}, {edge.z, 0, -edge.x}, {-edge.y, edge.x, 0}};
    return (diagonalMatrix(Vec3<Real>{1, 1, 1} * (corner - trace(block))) + (block + turn) * 2) *
           (1 / (corner + trace(block)));
}

/// constant / r^(power + 2)
template <class Real>
WAVEMD_HOST_DEVICE Real strengthOf(const OrientationRestraint<Real>& restraint, Real invR) {
    Real strength = restraint.constant * invR * invR;
    WAVEMD_NO_UNROLL
    for (int k = 0; k < restraint.power; ++k) strength *= invR;
    return strength;
}

/// Notes a restraint's tensors, and adds its share to the equations.
template <class Real, template <class> class Span, class Atoms>
WAVEMD_HOST_DEVICE void observeOrientation(const Tables<Real, Span>& t, int index, bool records, const Atoms& atoms,
                                           const Mat3<Real>& fit, std::array<double, equationSums>& sums) {
    const OrientationRestraint<Real> restraint = t.orientations[index];
    const auto [keep, gain] = t.orientationAveraging;
    const Real lack = Real(t.history.orientationLacks[index]) * keep;
    if (records) t.history.orientationLacks[index] = lack;
    Orientation<Real> own{.rotation = bestRotation(fit), .presence = 1 - lack};
    const Vec3<Real> r = own.rotation * atoms.between(restraint.atoms);
    const Vec3<Real> s = r * (3 * strengthOf(restraint, md::inverseRoot(norm2(r))));
    own.now = {s.x * r.x - s.z * r.z, 2 * s.x * r.y, 2 * s.x * r.z, s.y * r.y - s.z * r.z, 2 * s.y * r.z};
    WAVEMD_UNROLL
    for (int i = 0; i < 5; ++i) {
        const Real averaged = keep * Real(t.history.tensors[5 * index + i]) + gain * own.now[i];
        if (records) t.history.tensors[5 * index + i] = averaged;
        own.averaged[i] = averaged / own.presence;
        const double weighted = double{own.averaged[i]} * restraint.weight;
        sums[i] += weighted * restraint.measured;
        WAVEMD_UNROLL
        for (int j = 0; j <= i; ++j) sums[5 + i * (i + 1) / 2 + j] += weighted * own.averaged[j];
    }
    t.work[index] = own;
}

/// By elimination. The small excess on the diagonal gives an experiment with under five restraints its least solution.
WAVEMD_HOST_DEVICE Five<double> solveEquations(std::array<double, equationSums> sums) {
    const auto at = [&sums](int i, int j) -> double& { return sums[5 + i * (i + 1) / 2 + j]; };
    const double excess = 1e-10 * (at(0, 0) + at(1, 1) + at(2, 2) + at(3, 3) + at(4, 4)) + 1e-100;
    WAVEMD_UNROLL
    for (int k = 0; k < 5; ++k) {
        at(k, k) = 1 / (at(k, k) + excess);
        WAVEMD_UNROLL
        for (int i = k + 1; i < 5; ++i) {
            const double factor = at(i, k) * at(k, k);
            sums[i] -= factor * sums[k];
            WAVEMD_UNROLL
            for (int j = k + 1; j <= i; ++j) at(i, j) -= factor * at(j, k);
        }
    }
    Five<double> solution{};
    WAVEMD_UNROLL
    for (int k = 4; k >= 0; --k) {
        WAVEMD_UNROLL
        for (int i = k + 1; i < 5; ++i) sums[k] -= at(i, k) * solution[i];
        solution[k] = sums[k] * at(k, k);
    }
    return solution;
}

template <class Real>
WAVEMD_HOST_DEVICE Mat3<Real> tensorOf(const Five<Real>& s) {
    return {{s[0], s[1], s[2]}, {s[1], s[3], s[4]}, {s[2], s[4], -s[0] - s[3]}};
}

/// Returns the energy. `solution` is 2/3 of the experiment's order tensor.
template <class Real, template <class> class Span, class Atoms>
WAVEMD_HOST_DEVICE Real addOrientationRestraint(const Tables<Real, Span>& t, int index, const Atoms& atoms,
                                                const Five<double>& solution) {
    const OrientationRestraint<Real> restraint = t.orientations[index];
    const Orientation<Real> own = t.work[index];
    const bool leads = index == 0 || t.orientations[index - 1].experiment != restraint.experiment;
    Five<Real> order{};
    Real averaged = 0;
    Real now = 0;
    WAVEMD_UNROLL
    for (int i = 0; i < 5; ++i) {
        averaged += Real(solution[i]) * own.averaged[i];
        now += Real(solution[i]) * own.now[i];
        order[i] = Real(1.5 * solution[i]);
        if (leads) t.observed.orders[5 * restraint.experiment + i] = order[i];
    }
    t.observed.averagedValues[index] = averaged;
    t.observed.values[index] = now;

    // With a time average, the force follows the geometric mean of the two deviations.
    const Real deviation = averaged - restraint.measured;
    const Real mean = std::copysign(std::sqrt(std::fmax(deviation * (now - restraint.measured), Real(0))), deviation);
    const Real k = t.orientationConstant * own.presence * restraint.weight;
    const Vec3<Real> r = atoms.between(restraint.atoms);
    const Real invR = md::inverseRoot(norm2(r));
    const Vec3<Real> ordered = (tensorOf(order) * (own.rotation * r)) * own.rotation;
    const Vec3<Real> gradient = ordered * 4 - r * (Real(4 + 2 * restraint.power) * invR * invR * dot(ordered, r));
    atoms.push(restraint.atoms, r, gradient * (-k * mean * strengthOf(restraint, invR)));
    return k * deviation * deviation / 2;
}

}  // namespace wavemd::nmr
