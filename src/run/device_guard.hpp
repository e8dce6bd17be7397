#pragma once

#include <map>
#include <span>
#include <string>

#include "base/log_sink.hpp"
#include "md/atoms/atoms.hpp"
#include "run/job.hpp"

namespace wavemd::run {

/// Fixed point under -reprod, and on a device that adds integers faster than floats. There may be no device.
md::Summation summationOf(const Options& options, const gpu::Device* device);

/// Keeps a device that computes wrongly from producing results. Its checks return lines for the log, and throw an
/// Error at a mismatch.
class DeviceGuard {
public:
    /// Applies the stored verdict of wavemd verify. The references must outlive the guard.
    DeviceGuard(const Options& options, const Backend& backend, const LogSink& tell);

    /// Jobs that use the same kernels on the same atoms share one comparison.
    std::string checkStart(const Job& job);
    std::string check(const Job& job, std::int64_t step, std::span<const Float3> x, const Tensor& box) const;
    /// On this rank's device alone.
    std::string compare(const md::System& system, std::span<const Float3> x, const Tensor& box) const;
    const std::string& verdictText() const { return verdictText_; }

private:
    const Options& options_;
    gpu::Device* device_;  // null if there is nothing to compare
    md::Crew* crew_;
    std::string verdictText_;
    std::map<std::string, std::string> passed_;  // by set-up
};

}  // namespace wavemd::run
