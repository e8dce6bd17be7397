#pragma once

#include <string>
#include <vector>

#include <functional>
#include "comm/ranks.hpp"

namespace wavemd::cli {

/// What a command gets. It returns the exit code; an exception ends it with a message and exit code 1.
struct Invocation {
    std::vector<std::string> arguments;  // the words after the command's name
    std::string commandLine;
    const comm::Ranks& ranks;
};

int mdrunCommand(const Invocation& invocation);
int statusCommand(const Invocation& invocation);
int benchCommand(const Invocation& invocation);
int verifyCommand(const Invocation& invocation);

/// Turns an exception into a message and exit code 1. It then ends all `ranks`, which may be waiting for this one.
int reportingFailure(const std::function<int()>& work, const comm::Ranks* ranks = nullptr);

/// Runs `wavemd WORDS...` in this process and returns its exit code.
int runProgram(const std::vector<std::string>& words);

}  // namespace wavemd::cli
