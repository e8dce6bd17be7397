#include "base/failure.hpp"

#include <exception>
#include <new>

namespace wavemd {

std::string describeCurrentFailure() {
    try {
        throw;
    } catch (const std::bad_alloc&) {
        return "The host is out of memory. Ask the queue for more, or run fewer simulations at a time.";
    } catch (const std::exception& error) {
        return error.what();
    }
}

}  // namespace wavemd
