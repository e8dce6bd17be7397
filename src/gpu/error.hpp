#pragma once

#include <stdexcept>

namespace wavemd {

/// A failure that ends a command with exit code 1. The message is for the user and names the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace wavemd
