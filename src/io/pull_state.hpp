#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pull/records.hpp"

namespace wavemd::io {

/// The whole state, exactly, for the file beside the checkpoint at `step`.
std::string pullStateText(const pull::State& state, std::int64_t step);
/// Gives nothing if the text belongs to another step. Throws an Error if it is damaged or of a later version.
std::optional<pull::State> parsePullState(std::string_view text, std::int64_t step);

}  // namespace wavemd::io
