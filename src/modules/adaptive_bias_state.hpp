#pragma once

#include "bias/awh/model.hpp"
#include "modules/module.hpp"

// The state of AWH in a checkpoint.
namespace wavemd::modules {

inline constexpr const char* awhName = "awh";

void saveAwhState(const awh::Model& model, const awh::State& state, Saved& to);
/// Throws an Error if the checkpoint is of other biases.
awh::State savedAwhState(const awh::Model& model, const Saved& saved);

}  // namespace wavemd::modules
