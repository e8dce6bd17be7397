#pragma once

#include <string>

#include "base/error.hpp"
#include "md/bias/bias.hpp"
#include "md/model/energy_sample.hpp"
#include "md/model/run_state.hpp"
#include "md/update/constraints/obstacles.hpp"

namespace wavemd::md {

/// Atoms have gone where they cannot be.
struct BlowUp : Error {
    BlowUp(const std::string& message, std::int64_t faultyStep) : Error(message), step(faultyStep) {}
    std::int64_t step;
};

/// The message for any fault but a bias's: the step, the atoms, and what to try.
std::string explainFault(const System& system, const Fault& fault);
/// With that message, or with the one of the bias that raised it.
void throwIfFaulty(const System& system, std::span<DeviceBias* const> biases, const Fault& fault);

/// The cause, the atoms and what to try, in whole sentences.
std::string explainObstacle(const System& system, const ConstraintObstacle& obstacle);

/// Throws an Error if the energy shows that atoms overlap, which their forces need not.
void requireSoundEnergy(const System& system, double totalMass, std::int64_t step, const EnergySample& sample);

/// Throws an Error unless the state has the system's atoms, all numbers finite, and a box that is wide enough.
void requireUsableState(const System& system, const RunState& state);

}  // namespace wavemd::md
