#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wavemd::bench {

struct SubprocessResult {
    std::optional<int> exitCode;  // 128 + the signal, if one killed it; nothing if it had to be given up
    std::string output;           // stdout and stderr
    std::string json;             // what it wrote to the file of -json
};

/// Runs `wavemd ARGUMENTS... -json FILE` as a process that knows of no launcher, so that neither its crash nor its hang
/// can take this one along.
SubprocessResult runAsSubprocess(std::vector<std::string> arguments, double mostSeconds);

}  // namespace wavemd::bench
