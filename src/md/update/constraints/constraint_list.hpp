#pragma once

#include <span>
#include <vector>

#include "md/model/system.hpp"

namespace wavemd::md {

struct DistanceConstraint {
    int from, to;
    double length;
    double start = 0, change = 0;  // if `change` is not 0, the length is start + lambda change
    bool hasNominalLever = false;  // Shake's stress takes `length` for the distance, as LINCS does

    int otherThan(int atom) const { return from == atom ? to : from; }
};

struct ConstraintList {
    std::vector<DistanceConstraint> frozen;  // between two frozen atoms: only the start is constrained
    std::vector<DistanceConstraint> mobile;
    int measuredCount =
        0;  // the first mobile ones, which "Constr. rmsd" covers; the others are three for each rigid water

    static ConstraintList of(const System& system);
};

/// The constraints sorted into sets that share no atom, in the order of their first constraints.
class CoupledSets {
public:
    CoupledSets(const ConstraintList& list, int atomCount);

    int count() const { return static_cast<int>(starts_.size()) - 1; }
    std::span<const DistanceConstraint> operator[](int set) const {
        return {sorted_.data() + starts_[set], sorted_.data() + starts_[set + 1]};
    }

private:
    std::vector<DistanceConstraint> sorted_;
    std::vector<int> starts_;
};

}  // namespace wavemd::md
