#pragma once

#include <string>

namespace wavemd {

/// The name and the version.
std::string versionText();

/// The short hash, with "-dirty" if files had changed since; or "unknown". The build generates its definition.
const char* buildCommit();

/// One line: version, commit and compilers.
std::string buildSummary();

/// What -version prints.
std::string buildReport();

}  // namespace wavemd
