#pragma once

#include "md/model/alchemy_state.hpp"
#include "verify/check.hpp"

namespace wavemd::verify {

/// dH/dlambda and the energies of the other states. `tolerance` is that of an energy. Where an atom lies in one that
/// has faded, they are huge and steep, so large values are compared by their logarithms.
inline Quantity lambdaResults(const md::AlchemySample& sample, double tolerance, const std::string& when = {}) {
    constexpr double relativeTolerance = 2e-3;
    std::vector<double> values = sample.curvedDifferences;
    values.insert(values.end(), sample.curvedSlopes.values.begin(), sample.curvedSlopes.values.end());
    values.insert(values.end(), sample.linearSlopes.values.begin(), sample.linearSlopes.values.end());
    const double large = tolerance / relativeTolerance;
    for (double& value : values) value = large * std::asinh(value / large);
    return {"energies of other states and dH/dlambda" + when, values, tolerance};
}

}  // namespace wavemd::verify
