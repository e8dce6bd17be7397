#pragma once

#include <functional>
#include <string>

namespace wavemd {

/// Takes text for the user. The engine prints nothing itself.
using LogSink = std::function<void(const std::string&)>;

}  // namespace wavemd
