#pragma once

#include "gpu/kernel.hpp"

namespace wavemd::md {

/// Atom 0 and up to three atoms that are constrained to it.
struct Star {
    static constexpr int atoms = 4;
    static constexpr bool mayLackBonds = true;
    static constexpr int from(int /*bond*/) { return 0; }
    static constexpr int to(int bond) { return bond + 1; }
};

/// Three atoms and three constraints, as in a rigid water.
struct Triangle {
    static constexpr int atoms = 3;
    static constexpr bool mayLackBonds = false;
    static constexpr int from(int bond) { return bond == 2 ? 1 : 0; }
    static constexpr int to(int bond) { return bond == 0 ? 1 : 2; }
};

WAVEMD_DEVICE bool isWithin(float value, float limit) { return std::abs(value) <= limit; }

/// Solves up to three coupled constraints in registers, to a float's rounding. The solution is the one that SETTLE
/// gives and that SHAKE and LINCS converge to; unlike SETTLE, it allows any masses, infinite ones too.
///
/// Bond b, with the vector r_b from before the move, shifts its atoms by -+ lambda_b r_b / m. All vectors are
/// differences within the cluster, so their precision does not depend on where in the box it is. `Real` may be a
/// SIMD register, with a cluster in each lane.
template <class Shape, class Real = float>
class ClusterSolver {
public:
    using Vector = Vec3<Real>;
    using PerAtom = std::array<Vector, Shape::atoms>;

    /// In a star, a bond with a length of 0 is absent.
    WAVEMD_DEVICE ClusterSolver(const PerAtom& positions, const std::array<Real, Shape::atoms>& inverseMasses,
                                const Vector& squaredLengths)
        : bonds_(differences(positions)), inverseMasses_(inverseMasses), squaredLengths_(squaredLengths) {}

    /// The multipliers with which the bonds have their lengths after `moves`. Returns false if there are none.
    WAVEMD_DEVICE bool solveLengths(const PerAtom& moves, Vector& lambda) const {
        // Newton's method squares the relative error, so one more iteration after this one leaves only rounding.
        constexpr float almostMet = 1e-4F;
        constexpr int mostIterations = 20;
        Mat3<Real> moved = bonds_ + differences(moves);
        lambda = {};
        WAVEMD_NO_UNROLL
        for (int iteration = 0; iteration < mostIterations; ++iteration) {
            const Vector excess = present(Vector{norm2(moved.x), norm2(moved.y), norm2(moved.z)} - squaredLengths_);
            const Vector change = solve(productsWith(moved), excess * 0.5F);
            lambda += change;
            const Vector limit = squaredLengths_ * (2 * almostMet);
            if (isWithin(excess.x, limit.x) && isWithin(excess.y, limit.y) && isWithin(excess.z, limit.z)) return true;
            moved += differences(shifts(change));
        }
        return false;
    }

    /// The multipliers with which `velocities` leave the lengths as they are. Like SETTLE, it takes a triangle to have
    /// its nominal shape, which shows at a start that does not meet the constraints.
    WAVEMD_DEVICE Vector solveRates(const PerAtom& velocities) const {
        const Mat3<Real> rates = differences(velocities);
        const Vector along{dot(bonds_.x, rates.x), dot(bonds_.y, rates.y), dot(bonds_.z, rates.z)};
        if constexpr (Shape::mayLackBonds) return solve(productsWith(bonds_), present(along));
        const auto [a, b, c] = squaredLengths_;
        const Real ab = (a + b - c) / 2;
        return solve({{a, ab, ab - a}, {ab, b, b - ab}, {ab - a, b - ab, c}}, along);
    }

    WAVEMD_DEVICE PerAtom shifts(const Vector& lambda) const {
        PerAtom result{};
        WAVEMD_UNROLL
        for (int b = 0; b < 3; ++b) {
            result[Shape::from(b)] += bonds_[b] * (lambda[b] * inverseMasses_[Shape::from(b)]);
            result[Shape::to(b)] -= bonds_[b] * (lambda[b] * inverseMasses_[Shape::to(b)]);
        }
        return result;
    }

    /// The sum of lambda r (x) r.
    WAVEMD_DEVICE Mat3<Real> stress(const Vector& lambda) const {
        return outer(bonds_.x, bonds_.x * lambda.x) + outer(bonds_.y, bonds_.y * lambda.y) +
               outer(bonds_.z, bonds_.z * lambda.z);
    }

private:
    static WAVEMD_DEVICE Mat3<Real> differences(const PerAtom& of) {
        const auto across = [&](int b) { return of[Shape::to(b)] - of[Shape::from(b)]; };
        return {across(0), across(1), across(2)};
    }

    WAVEMD_DEVICE bool has(int bond) const {
        if constexpr (Shape::mayLackBonds) {
            return squaredLengths_[bond] > 0;
        } else {
            return true;
        }
    }

    WAVEMD_DEVICE Vector present(const Vector& values) const {
        return {has(0) ? values.x : 0, has(1) ? values.y : 0, has(2) ? values.z : 0};
    }

    /// How much a multiplier of bond b shortens bond a, through the atoms that they share.
    WAVEMD_DEVICE Real coupling(int a, int b) const {
        const int from = Shape::from(a);
        const int to = Shape::to(a);
        if (a == b) return inverseMasses_[from] + inverseMasses_[to];
        if (from == Shape::from(b) || from == Shape::to(b))
            return inverseMasses_[from] * (from == Shape::from(b) ? 1 : -1);
        return inverseMasses_[to] * (to == Shape::to(b) ? 1 : -1);
    }

    /// s_a . r_b
    WAVEMD_DEVICE Mat3<Real> productsWith(const Mat3<Real>& s) const {
        return {bonds_ * s.x, bonds_ * s.y, bonds_ * s.z};
    }

    /// Solves sum_b coupling(a, b) products_ab x_b = y_a by Cramer's rule.
    WAVEMD_DEVICE Vector solve(const Mat3<Real>& products, const Vector& y) const {
        const auto row = [&](int a) {
            const Vector full = scaled(products[a], Vector{coupling(a, 0), coupling(a, 1), coupling(a, 2)});
            return has(a) ? full : diagonalMatrix(Vector{1, 1, 1})[a];
        };
        const Mat3<Real> m{row(0), row(1), row(2)};
        const Mat3<Real> cofactors{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
        using gpu::fastDivide;
        return y * cofactors * fastDivide(1.0F, dot(m.x, cofactors.x));
    }

    Mat3<Real> bonds_;
    std::array<Real, Shape::atoms> inverseMasses_;
    Vector squaredLengths_;
};

}  // namespace wavemd::md
