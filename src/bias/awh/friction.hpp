#pragma once

#include "bias/awh/tables.hpp"

// The friction metric is the time integral of the forces' covariance, from the scatter of block averages: Lindahl,
// Lidmar and Hess, Phys. Rev. E 98, 023312 (2018). `sums` are the numbers of one point, or of one of its levels.
namespace wavemd::awh {

/// Welford's update of a covariance, with weights.
template <class Sums>
WAVEMD_DEVICE void closeBlock(const FrictionLayout& at, const Sums& sums) {
    const double weight = sums[at.weight];
    const double before = sums[at.pastSquaredWeights];
    const double after = before + weight * weight;
    WAVEMD_NO_UNROLL
    for (int a = 0, k = 0; a < at.dimensions && before > 0; ++a) {
        const double fromOldMean = sums[at.force(a)] - weight * sums[at.pastForce(a)] / before;
        WAVEMD_NO_UNROLL
        for (int b = 0; b <= a; ++b) {
            const double newMean = (sums[at.pastForce(b)] + weight * sums[at.force(b)]) / after;
            sums[at.element(k++)] += fromOldMean * (sums[at.force(b)] - weight * newMean);
        }
    }
    WAVEMD_NO_UNROLL
    for (int d = 0; d < at.dimensions; ++d) {
        sums[at.pastForce(d)] += weight * sums[at.force(d)];
        sums[at.force(d)] = 0;
    }
    sums[at.pastSquaredWeights] = after;
    sums[at.pastSquares] += sums[at.squares];
    sums[at.weight] = sums[at.squares] = 0;
}

template <class Sums>
WAVEMD_DEVICE void addToFriction(const FrictionLayout& at, const Sums& sums, double weight, const Values& force,
                                 double time) {
    constexpr double leastWeight = 1e-6;
    if (weight < leastWeight) return;
    const int last = at.perPoint() - at.perLevel();
    WAVEMD_NO_UNROLL
    for (; time > sums[last + at.length]; sums[last + at.length] *= 2) {
        WAVEMD_NO_UNROLL
        for (int k = 0; k < last; ++k) sums[k] = sums[k + at.perLevel()];
    }
    WAVEMD_NO_UNROLL
    for (int first = 0; first <= last; first += at.perLevel()) {
        const Sums level = sums.subspan(first, at.perLevel());
        if (first < last) {
            const double block = std::trunc(time / level[at.length]);
            if (level[at.block] >= 0 && level[at.block] != block) closeBlock(at, level);
            level[at.block] = block;
        }
        level[at.weight] += weight;
        level[at.squares] += weight * weight;
        WAVEMD_UNROLL
        for (int d = 0; d < mostDimensions; ++d) {
            if (d < at.dimensions) level[at.force(d)] += weight * force[d];
        }
    }
}

}  // namespace wavemd::awh
