#pragma once

#include <stdexcept>

namespace wavemd {

/// A failure that ends a command with exit code 1. The message is for the user and names the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

namespace gpu {
/// A device has no room for a buffer.
class OutOfMemory : public Error {
public:
    using Error::Error;
};
}  // namespace gpu

}  // namespace wavemd
