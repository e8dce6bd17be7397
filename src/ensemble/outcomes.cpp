#include "ensemble/outcomes.hpp"

#include <fmt/core.h>

#include <array>

namespace wavemd::ensemble {

std::string outcomesText(std::span<const MemberOutcome> outcomes, std::span<const std::string> directories) {
    constexpr std::array words{"not started", "complete", "stopped", "FAILED"};
    std::string text;
    for (std::size_t member = 0; member < outcomes.size(); ++member) {
        const MemberOutcome& outcome = outcomes[member];
        text +=
            fmt::format("{}: {}{}\n", directories[member], words.at(static_cast<std::size_t>(outcome.kind)),
                        outcome.nanosecondsPerDay > 0 ? fmt::format(", {:.1f} ns/day", outcome.nanosecondsPerDay) : "");
    }
    return text;
}

}  // namespace wavemd::ensemble
