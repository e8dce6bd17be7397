#pragma once

#include "gpu/kernel.hpp"

namespace wavemd::md {

/// Atom 0 and up to three atoms that are constrained to it.
struct Star {
    static constexpr int atoms = 4;
    static constexpr int from(int /*bond*/) { return 0; }
    static constexpr int to(int bond) { return bond + 1; }
};

/// Three atoms and three constraints, as in a rigid water.
struct Triangle {
    static constexpr int atoms = 3;
    static constexpr int from(int bond) { return bond == 2 ? 1 : 0; }
    static constexpr int to(int bond) { return bond == 0 ? 1 : 2; }
};

/// Solves up to three coupled constraints in registers, to a float's rounding. The solution is the one that SETTLE
/// gives and that SHAKE and LINCS converge to; unlike SETTLE, it allows any masses, infinite ones too.
///
/// Bond b, with the vector r_b from before the move, shifts its atoms by -+ lambda_b r_b / m. All vectors are
/// differences within the cluster, so their precision does not depend on where in the box it is.
template <class Shape>
class ClusterSolver {
public:
    using PerAtom = std::array<Float3, Shape::atoms>;

    /// A bond with a length of 0 is absent.
    WAVEMD_DEVICE ClusterSolver(const PerAtom& positions, const std::array<float, Shape::atoms>& inverseMasses,
                                const Float3& squaredLengths)
        : bonds_(differences(positions)), inverseMasses_(inverseMasses), squaredLengths_(squaredLengths) {}

    /// The multipliers with which the bonds have their lengths after `moves`. Returns false if there are none.
    WAVEMD_DEVICE bool solveLengths(const PerAtom& moves, Float3& lambda) const {
        // Newton's method squares the relative error, so one more iteration after this one leaves only rounding.
        constexpr float almostMet = 1e-4F;
        constexpr int mostIterations = 20;
        Mat3<float> moved = bonds_ + differences(moves);
        lambda = {};
        WAVEMD_NO_UNROLL
        for (int iteration = 0; iteration < mostIterations; ++iteration) {
            const Float3 excess = present(Float3{norm2(moved.x), norm2(moved.y), norm2(moved.z)} - squaredLengths_);
            const Float3 change = solve(moved, excess * 0.5F);
            lambda += change;
            const Float3 limit = squaredLengths_ * (2 * almostMet);
            if (std::abs(excess.x) <= limit.x && std::abs(excess.y) <= limit.y && std::abs(excess.z) <= limit.z) {
                return true;
            }
            moved += differences(shifts(change));
        }
        return false;
    }

    /// The multipliers with which `velocities` leave the lengths as they are.
    WAVEMD_DEVICE Float3 solveRates(const PerAtom& velocities) const {
        const Mat3<float> rates = differences(velocities);
        return solve(bonds_, present({dot(bonds_.x, rates.x), dot(bonds_.y, rates.y), dot(bonds_.z, rates.z)}));
    }

    WAVEMD_DEVICE PerAtom shifts(const Float3& lambda) const {
        PerAtom result{};
        WAVEMD_UNROLL
        for (int b = 0; b < 3; ++b) {
            result[Shape::from(b)] += bonds_[b] * (lambda[b] * inverseMasses_[Shape::from(b)]);
            result[Shape::to(b)] -= bonds_[b] * (lambda[b] * inverseMasses_[Shape::to(b)]);
        }
        return result;
    }

    /// The sum of lambda r (x) r.
    WAVEMD_DEVICE Mat3<float> stress(const Float3& lambda) const {
        return outer(bonds_.x, bonds_.x * lambda.x) + outer(bonds_.y, bonds_.y * lambda.y) +
               outer(bonds_.z, bonds_.z * lambda.z);
    }

private:
    static WAVEMD_DEVICE Mat3<float> differences(const PerAtom& of) {
        const auto across = [&](int b) { return of[Shape::to(b)] - of[Shape::from(b)]; };
        return {across(0), across(1), across(2)};
    }

    WAVEMD_DEVICE Float3 present(const Float3& values) const {
        const Float3& squares = squaredLengths_;
        return {squares.x > 0 ? values.x : 0, squares.y > 0 ? values.y : 0, squares.z > 0 ? values.z : 0};
    }

    /// How much a multiplier of bond b shortens bond a, through the atoms that they share.
    WAVEMD_DEVICE float coupling(int a, int b) const {
        const int from = Shape::from(a);
        const int to = Shape::to(a);
        if (a == b) return inverseMasses_[from] + inverseMasses_[to];
        if (from == Shape::from(b) || from == Shape::to(b))
            return inverseMasses_[from] * (from == Shape::from(b) ? 1 : -1);
        return inverseMasses_[to] * (to == Shape::to(b) ? 1 : -1);
    }

    /// Solves sum_b coupling(a, b) (s_a . r_b) x_b = y_a by Cramer's rule.
    WAVEMD_DEVICE Float3 solve(const Mat3<float>& s, const Float3& y) const {
        const auto row = [&](int a) {
            const Float3 full = scaled(bonds_ * s[a], Float3{coupling(a, 0), coupling(a, 1), coupling(a, 2)});
            return squaredLengths_[a] > 0 ? full : diagonalMatrix(Float3{1, 1, 1})[a];
        };
        const Mat3<float> m{row(0), row(1), row(2)};
        const Mat3<float> cofactors{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
        return y * cofactors * gpu::fastDivide(1.0F, dot(m.x, cofactors.x));
    }

    Mat3<float> bonds_;
    std::array<float, Shape::atoms> inverseMasses_;
    Float3 squaredLengths_;
};

}  // namespace wavemd::md
