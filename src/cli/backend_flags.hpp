#pragma once

#include <string>
#include <vector>

#include "cli/flags.hpp"
#include "run/backend.hpp"

namespace wavemd::cli {

/// The values of -backend.
std::vector<std::string> backendChoices();

/// Adds -backend, -gpu_id, -ntomp and -maxmem.
void addBackendFlags(Flags& flags, run::BackendOptions& options);

/// -dd and -npme.
void addSplitFlags(Flags& flags, run::BackendOptions& options);

}  // namespace wavemd::cli
