#include "cli/console.hpp"

#include <fmt/core.h>

namespace wavemd::cli {

void printNow(const std::string& text) {
    fmt::print("{}", text);
    static_cast<void>(std::fflush(stdout));
}

}  // namespace wavemd::cli
