#pragma once

#include <cstdint>

#include "md/model/alchemy_settings.hpp"
#include "md/model/energy_sample.hpp"

// Expanded ensemble and simulated tempering. A state k has the probability exp(weight_k - u_k), with u in kT.
namespace wavemd::md {

WalkHistory startOfWalk(const AlchemySettings& settings);

/// Learns from the energies of `step`, and returns the state that the next step is in.
int walkOn(const AlchemySettings& settings, std::int64_t step, const EnergySample& sample, WalkHistory& history);

}  // namespace wavemd::md
