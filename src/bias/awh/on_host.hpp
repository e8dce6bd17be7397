#pragma once

#include "bias/awh/model.hpp"
#include "md/model/alchemy_state.hpp"
#include "pull/tables.hpp"

// The stages of sampling.hpp on one thread of the host.
namespace wavemd::awh {

/// For the reference back end. Returns the energy.
double applyOnHost(const Model& model, State& state, std::int64_t step, bool records,
                   std::span<pull::CoordinateState> coordinates);

/// Takes the sample of a bias with a lambda axis, and moves its umbrella. Returns the lambda state of the next step.
int sampleWithLambda(const Model& model, State& state, int index, std::int64_t step, const md::AlchemySample& energies);

std::string strayText(const Model& model, int bias, int dimension, double value, std::int64_t step);

}  // namespace wavemd::awh
