#pragma once

#include <string>

namespace wavemd {

/// The words for the exception that is being handled.
std::string describeCurrentFailure();

}  // namespace wavemd
