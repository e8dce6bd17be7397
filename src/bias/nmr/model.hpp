#pragma once

#include <vector>

#include "bias/nmr/tables.hpp"
#include "md/model/system.hpp"

namespace wavemd::nmr {

/// The restraints of a system in the order of the tables: pairs by restraint, and orientations by experiment.
template <class Real>
struct Model {
    /// Real is float or double. Throws an Error for restraints that GROMACS refuses too.
    explicit Model(const md::System& system);

    /// Cuts an array into the parts of a History or an Observed.
    template <class Numbers>
    History<Numbers> historyIn(Numbers numbers) const {
        return {take(numbers, distances.size()), take(numbers, pairs.size()), take(numbers, orientations.size()),
                take(numbers, 5 * orientations.size())};
    }
    template <class Numbers>
    Observed<Numbers> observedIn(Numbers numbers) const {
        return {take(numbers, distances.size()),    take(numbers, pairs.size()),        take(numbers, pairs.size()),
                take(numbers, orientations.size()), take(numbers, orientations.size()), take(numbers, 5 * experiments)};
    }
    std::size_t historySize() const { return distances.size() + pairs.size() + 6 * orientations.size(); }
    std::size_t observedSize() const {
        return distances.size() + 2 * pairs.size() + 2 * orientations.size() + 5 * experiments;
    }

    Averaging<Real> distanceAveraging, orientationAveraging;
    Real orientationConstant;
    std::vector<DistanceRestraint<Real>> distances;
    std::vector<Int2> pairs;
    std::vector<OrientationRestraint<Real>> orientations;
    std::vector<FitLink<Real>> links;
    std::size_t experiments = 0;
    // For each in the topology's order, which is that of the files, its place in the tables.
    std::vector<int> placeOfPair, placeOfOrientation;

private:
    template <class Numbers>
    static Numbers take(Numbers& numbers, std::size_t count) {
        const Numbers part = numbers.subspan(0, count);
        numbers = numbers.subspan(count, numbers.size() - count);
        return part;
    }
    void addDistances(const md::System& system);
    void addOrientations(const md::System& system);
    void addFit(const md::System& system);
};

}  // namespace wavemd::nmr
