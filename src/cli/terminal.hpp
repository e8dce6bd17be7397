#pragma once

#include "run/frontend.hpp"
#include "run/options.hpp"

namespace wavemd::cli {

/// Connects runs to stderr and to the stop signals. `options` must outlive the result.
run::Frontend terminalFor(const run::Options& options);

}  // namespace wavemd::cli
