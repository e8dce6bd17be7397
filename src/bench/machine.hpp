#pragma once

#include "bench/result.hpp"
#include "run/backend.hpp"

namespace wavemd::cli {

/// The node, device and build that a result is measured on.
BenchMachine describeMachine(const Backend& backend);

}  // namespace wavemd::cli
