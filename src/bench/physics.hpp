#pragma once

#include <span>
#include <string>

#include "bench/result.hpp"
#include "md/model/energy_sample.hpp"
#include "md/model/settings.hpp"

// Whether a timed run was a right one.
namespace wavemd::bench {

void compareForces(std::span<const Float3> got, std::span<const Float3> expected, BenchPhysics& physics);

/// `physics.picoseconds` must be the time between the two samples. `volumeWalk` is the root of the summed squares of
/// the changes in ln V between them.
void compareEnergies(const md::EnergySample& first, const md::EnergySample& last, const md::Settings& settings,
                     int atoms, double volumeWalk, BenchPhysics& physics);

/// What is wrong, or an empty string.
std::string physicsFailure(const BenchPhysics& physics);

}  // namespace wavemd::bench
