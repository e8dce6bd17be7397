#pragma once

#include "bench/result.hpp"
#include "run/backend.hpp"

namespace wavemd::bench {

/// The node, device and build that a result is measured on.
BenchMachine describeMachine(const run::Backend& backend);

}  // namespace wavemd::bench
