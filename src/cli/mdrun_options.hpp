#pragma once

#include <optional>

#include "cli/flags.hpp"
#include "run/options.hpp"

namespace wavemd::cli {

/// Gives nothing if the flags only asked for the help or the version. Throws an Error for a bad flag.
std::optional<run::Options> parseMdrunOptions(Flags::Words words);

}  // namespace wavemd::cli
