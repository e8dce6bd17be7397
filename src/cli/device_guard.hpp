#pragma once

#include <map>
#include <string>

#include "cli/job.hpp"
#include "md/atoms/atoms.hpp"

namespace wavemd::cli {

md::Summation summationOf(const MdrunOptions& options);

/// Keeps a device that computes wrongly from producing results. Its checks return lines for the log, and throw an
/// Error at a mismatch.
class DeviceGuard {
public:
    /// Applies the stored verdict of wavemd verify. The references must outlive the guard.
    DeviceGuard(const MdrunOptions& options, const Backend& backend);

    /// Jobs that use the same kernels on the same atoms share one comparison.
    std::string checkStart(const Job& job);
    std::string check(const Job& job, const md::RunState& state) const;

private:
    std::string compare(const Job& job, const md::Configuration& configuration) const;

    const MdrunOptions& options_;
    gpu::Device* device_;  // null if there is nothing to compare
    std::string verdictText_;
    std::map<std::string, std::string> passed_;  // by set-up
};

}  // namespace wavemd::cli
