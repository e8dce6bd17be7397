#pragma once

#include <optional>

#include "cli/flags.hpp"
#include "run/options.hpp"

namespace wavemd::cli {

Flags mdrunFlags();

/// Adds mdrun's flags to a command's own, and parses all. Gives nothing if they only asked for the help or the version.
/// Throws an Error for a bad flag.
std::optional<run::Options> parseMdrunOptions(Flags::Words words, int ranks = 1, Flags flags = mdrunFlags());

}  // namespace wavemd::cli
