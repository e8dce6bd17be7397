#pragma once

#include <functional>
#include <string>

#include "verify/report.hpp"

namespace wavemd::verify {

std::vector<Check> allChecks();

/// Runs the checks that `options` selects, and pins each failure on its kernel. `print` gets the heading and a line for
/// each check as it ends. Throws an Error if nothing can be tested.
Report verifyNode(const std::vector<Check>& checks, const Options& options,
                  const std::function<void(const std::string&)>& print);

}  // namespace wavemd::verify
