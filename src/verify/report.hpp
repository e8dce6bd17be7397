#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "verify/trial.hpp"

namespace wavemd::verify {

/// Its value is the exit code.
enum class Verdict : std::uint8_t { right = 0, untested = 1, rightWithSafeBuilds = 3, wrong = 4 };

struct Finding {
    std::string kernel;  // empty if the failure could not be pinned on one
    std::string check;
    Outcome outcome;
    bool safeBuildPasses = false;
    std::vector<std::string> suspects;  // if there is no kernel
};

struct KernelRecord {
    std::string name;
    Verdict verdict;
};

struct CheckRecord {
    std::string name;
    Outcome outcome;  // with the builds that were chosen in the end
    double seconds;
};

struct Report {
    gpu::DeviceProperties device;
    std::string busId;
    std::vector<CheckRecord> checks;
    std::vector<KernelRecord> kernels;  // those that were asked for, and any other that failed
    std::vector<Finding> findings;
    std::string obstacle;  // why nothing was tested
    bool isDrill = false;
    bool isComplete = true;  // no check was left out

    Verdict verdict() const;
};

const char* nameOf(Verdict verdict);
const char* nameOf(Failure failure);

/// The node, device, driver, compiler and flags.
std::string headingText(const gpu::DeviceProperties& device);
std::string checkText(const CheckRecord& check);
/// The verdict, and then the failures.
std::string summaryText(const Report& report);

std::string jsonText(const Report& report);
std::string junitText(const Report& report);

}  // namespace wavemd::verify
