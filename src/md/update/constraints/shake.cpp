#include "md/update/constraints/shake.hpp"

namespace wavemd::md {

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
            result.stress += outer(r, r) * lambda;
        }
        if (!result.failed) break;
    }
    return result;
}

}  // namespace wavemd::md
