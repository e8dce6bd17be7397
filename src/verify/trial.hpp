#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <future>
#include <string>
#include <vector>

#include "verify/check.hpp"
#include "verify/drill.hpp"

namespace wavemd::verify {

/// What runs when a kernel is launched.
enum class Build : std::uint8_t {
    fast,
    safe,
    host,    // the host compiler's build, on a copy of the buffers
    banned,  // nothing: the kernel is known to be broken in every build, and the check stops there
};
using Builds = std::vector<Build>;  // by Kernel::index

/// One check, run twice, with a choice of build for each kernel.
struct Trial {
    std::size_t check;
    Builds builds;
    int recorded = -1;  // the kernel whose launches are written to Options::reproFolder
};

enum class Failure : std::uint8_t { none, wrong, unrepeatable, overrun, fault, hang, blocked };

struct Outcome {
    Failure failure = Failure::none;
    std::string detail;
    Deviation worst;
    int running = -1;           // the kernel that was at work when the trial broke off
    std::vector<bool> reached;  // by Kernel::index

    bool passed() const { return failure == Failure::none; }
};

struct Options {
    std::string backend = "auto";
    int gpuIndex = 0;
    int threads = 0;   // the most on the CPU; 0 leaves that to the checks
    std::string only;  // patterns of kernels or checks
    std::vector<Plant> plants;
    std::string reproFolder;
    double timeout = 0;     // seconds for one launch; 0 chooses by the device
    bool failFast = false;  // stop after the first check that finds something
    bool safe = false;      // check the safe builds in place of the fast ones
};

/// Lies in memory that the child shares with its parent, so it survives a crash.
struct Progress {
    static constexpr std::size_t mostKernels = 1024;

    std::atomic<int> running;  // a kernel, or -1
    std::atomic<std::uint64_t> launches;
    std::array<bool, mostKernels> reached;
};

/// Runs trials on a device, in this process.
class TrialRunner {
public:
    /// Throws an Error if the device cannot be opened.
    TrialRunner(const std::vector<Check>& checks, const Options& options, Progress& progress);
    TrialRunner(const TrialRunner&) = delete;
    TrialRunner& operator=(const TrialRunner&) = delete;
    ~TrialRunner();

    const gpu::DeviceProperties& device() const { return device_->properties(); }
    const std::string& busId() const { return device_->runtime().busId; }
    /// The outcome lacks what Progress holds. Throws an Error if the check cannot be made at all.
    Outcome run(const Trial& trial);

private:
    enum class Manner : std::uint8_t { watched, free, asUnderReprod };

    const Results& expectedOf(std::size_t check);
    Results runOnce(gpu::Device& device, const Trial& trial, Manner manner);
    Outcome runInBatch(const Trial& trial, const Results& single);

    const std::vector<Check>& checks_;
    const Options& options_;
    Progress& progress_;
    std::unique_ptr<gpu::Device> device_;
    std::unique_ptr<gpu::Device> shuffled_;  // of an emulator, for the repeat
    std::vector<std::shared_future<Results>> expected_;
};

double timeoutFor(const Options& options, const gpu::DeviceProperties& device);

}  // namespace wavemd::verify
