#pragma once

#include <cstdio>
#include <string>

namespace wavemd::cli {

/// Writes to stderr. A stderr that cannot be written, as on a full disk, is no reason to end a run.
inline void tell(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

/// Writes to stdout, and does not let the text wait in a buffer.
void printNow(const std::string& text);

}  // namespace wavemd::cli
