#include "cli/console.hpp"

#include <fmt/core.h>

#include <exception>
#include <new>

namespace wavemd::cli {

void printNow(const std::string& text) {
    fmt::print("{}", text);
    static_cast<void>(std::fflush(stdout));
}

std::string describeCurrentFailure() {
    try {
        throw;
    } catch (const std::bad_alloc&) {
        return "The host is out of memory. Ask the queue for more, or run fewer simulations at a time.";
    } catch (const std::exception& error) {
        return error.what();
    }
}

}  // namespace wavemd::cli
