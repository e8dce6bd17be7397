#include "md/update/constraints/shake.hpp"

#include <algorithm>

namespace wavemd::md {
namespace {

bool touches(const DistanceConstraint& c, int atom) { return c.from == atom || c.to == atom; }

bool isTriangle(std::span<const DistanceConstraint> set) {
    const auto hasTwo = [&](int atom) {
        return touches(set[0], atom) + touches(set[1], atom) + touches(set[2], atom) == 2;
    };
    return set.size() == 3 && std::ranges::all_of(set, [&](const DistanceConstraint& c) {
               return c.change == 0 && hasTwo(c.from) && hasTwo(c.to);
           });
}

}  // namespace

ShakeResult Shake::rates(std::span<const Double3> velocities) const {
    const CoupledSets sets({.mobile = {constraints.begin(), constraints.end()}}, static_cast<int>(x.size()));
    std::vector<DistanceConstraint> others;
    for (int set = 0; set < sets.count(); ++set) {
        if (!isTriangle(sets[set])) std::ranges::copy(sets[set], std::back_inserter(others));
    }
    ShakeResult result = Shake{others, inverseMasses, box, x}.solve(velocities, true);
    for (int set = 0; set < sets.count(); ++set) {
        if (isTriangle(sets[set])) projectTriangle(sets[set], velocities, result);
    }
    return result;
}

/// As ClusterSolver does it: along the sides as they are, but with their nominal products.
void Shake::projectTriangle(std::span<const DistanceConstraint> sides, std::span<const Double3> velocities,
                            ShakeResult& result) const {
    Tensor bonds, matrix;
    Double3 along;
    for (int a = 0; a < 3; ++a) {
        const DistanceConstraint& c = sides[a];
        bonds[a] = box.nearestImage(x[c.to] - x[c.from]);
        along[a] = dot(bonds[a], velocities[c.to] - velocities[c.from]);
        matrix[a][a] = (inverseMasses[c.from] + inverseMasses[c.to]) * c.length * c.length;
        for (const int b : {(a + 1) % 3, (a + 2) % 3}) {
            const double squares =
                c.length * c.length + std::pow(sides[b].length, 2) - std::pow(sides[3 - a - b].length, 2);
            matrix[a][b] = inverseMasses[touches(sides[b], c.from) ? c.from : c.to] * squares / 2;
        }
    }
    const Double3 multipliers = along * inverse(matrix);
    for (int a = 0; a < 3; ++a) {
        const DistanceConstraint& c = sides[a];
        const Double3 impulse = bonds[a] * multipliers[a];
        result.shifts[c.from] += impulse * inverseMasses[c.from];
        result.shifts[c.to] -= impulse * inverseMasses[c.to];
        result.stress += outer(bonds[a], impulse);
    }
}

ShakeResult Shake::solve(std::span<const Double3> changes, bool ofRates) const {
    constexpr double tolerance = 1e-11;  // relative; far below a float's rounding and far above a double's
    constexpr int mostSweeps = 10000;
    std::vector<Double3> bonds;
    bonds.reserve(constraints.size());
    for (const DistanceConstraint& c : constraints) bonds.push_back(box.nearestImage(x[c.to] - x[c.from]));

    ShakeResult result{.shifts = std::vector<Double3>(x.size())};
    for (int sweep = 0; sweep < mostSweeps; ++sweep) {
        result.failed.reset();
        for (std::size_t i = 0; i < constraints.size(); ++i) {
            const DistanceConstraint& c = constraints[i];
            const Double3& r = bonds[i];
            const Double3 unshifted = changes[c.to] - changes[c.from];
            const Double3 change = unshifted + result.shifts[c.to] - result.shifts[c.from];
            const double excess = ofRates ? dot(r, change) : (norm2(r + change) - c.length * c.length) / 2;
            const double size = ofRates ? norm(unshifted) + norm(result.shifts[c.from]) : c.length;
            if (std::abs(excess) <= tolerance * c.length * size) continue;
            result.failed = c;
            const double slope = ofRates ? norm2(r) : dot(r, r + change);
            if (!(slope > 0) || !std::isfinite(excess)) return result;
            const double lambda = excess / (slope * (inverseMasses[c.from] + inverseMasses[c.to]));
            result.shifts[c.from] += r * (lambda * inverseMasses[c.from]);
            result.shifts[c.to] -= r * (lambda * inverseMasses[c.to]);
            result.stress += outer(r, r) * (c.hasNominalLever ? lambda * c.length / norm(r) : lambda);
            if (c.change != 0) result.slope -= lambda * norm(r) * c.change;
        }
        if (!result.failed) break;
    }
    return result;
}

}  // namespace wavemd::md
