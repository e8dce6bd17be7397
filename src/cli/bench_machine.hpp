#pragma once

#include "cli/backend.hpp"
#include "cli/bench_result.hpp"

namespace wavemd::cli {

/// The node, device and build that a result is measured on.
BenchMachine describeMachine(const Backend& backend);

}  // namespace wavemd::cli
