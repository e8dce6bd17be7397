#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace wavemd::ensemble {

struct MemberOutcome {
    enum class Kind : std::uint8_t { notStarted, complete, stopped, failed };
    Kind kind = Kind::notStarted;
    int exitCode = 0;
    double nanosecondsPerDay = 0;
};

/// A line for each member.
std::string outcomesText(std::span<const MemberOutcome> outcomes, std::span<const std::string> directories);

}  // namespace wavemd::ensemble
