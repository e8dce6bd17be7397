#pragma once

#include <optional>

#include "md/model/box.hpp"
#include "md/update/constraints/constraint_list.hpp"

namespace wavemd::md {

struct ShakeResult {
    std::vector<Double3> shifts;               // for each atom
    Tensor stress;                             // the sum of lambda r (x) r
    double slope = 0;                          // the sum of -lambda |r| DistanceConstraint::change
    std::optional<DistanceConstraint> failed;  // one that could not be met
};

/// The solver of the host and of the reference, for rigid waters too: one constraint after another, until all hold.
struct Shake {
    std::span<const DistanceConstraint> constraints;
    std::span<const double> inverseMasses;
    Box<double> box;
    std::span<const Double3> x;

    /// The shifts with which x + moves has the constraints' lengths.
    ShakeResult lengths(std::span<const Double3> moves) const { return solve(moves, false); }
    /// The shifts with which the velocities leave the lengths as they are.
    ShakeResult rates(std::span<const Double3> velocities) const;

private:
    ShakeResult solve(std::span<const Double3> changes, bool ofRates) const;
    void projectTriangle(std::span<const DistanceConstraint> sides, std::span<const Double3> velocities,
                         ShakeResult& result) const;
};

}  // namespace wavemd::md
