#include "verify/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/processor.hpp"
#include "io/junit.hpp"

namespace wavemd::verify {
namespace {

std::string findingText(const Finding& finding) {
    const std::string kernel = finding.kernel.empty() ? "no single kernel" : finding.kernel;
    std::string text = fmt::format("FAILED {}: {} in check {}\n  {}\n", kernel, nameOf(finding.outcome.failure),
                                   finding.check, finding.outcome.detail);
    if (!finding.suspects.empty()) text += fmt::format("  Suspects: {}\n", fmt::join(finding.suspects, " "));
    return text + (finding.safeBuildPasses ? "  Its safe build passes.\n" : "  No safe build cures it.\n");
}

io::JunitCase junitCaseOf(const Finding& finding) {
    return {finding.kernel.empty() ? finding.check : finding.kernel, "failure", nameOf(finding.outcome.failure),
            findingText(finding)};
}

}  // namespace

Verdict Report::verdict() const {
    if (!obstacle.empty()) return Verdict::untested;
    if (!std::ranges::all_of(findings, &Finding::safeBuildPasses)) return Verdict::wrong;
    if (std::ranges::count(kernels, Verdict::untested, &KernelRecord::verdict) > 0) return Verdict::untested;
    return findings.empty() ? Verdict::right : Verdict::rightWithSafeBuilds;
}

const char* nameOf(Verdict verdict) {
    switch (verdict) {
        case Verdict::right: return "right";
        case Verdict::untested: return "not tested";
        case Verdict::rightWithSafeBuilds: return "right with safe builds";
        default: return "wrong";
    }
}

const char* nameOf(Failure failure) {
    constexpr std::array names{"passed", "wrong", "unrepeatable", "overrun", "fault", "hang", "blocked"};
    return names[static_cast<std::size_t>(failure)];
}

std::string headingText(const gpu::DeviceProperties& device) {
    const std::string text = fmt::format("Node:     {}\nDevice:   {} ({}), {} lanes a wave\nDriver:   {}\n", hostName(),
                                         device.name, device.architecture, device.waveSize, device.driver);
    if (device.kind != gpu::DeviceKind::gpu) return text + "Compiler: the host's, " __VERSION__ "\nNo GPU is tested.\n";
    const gpu::GpuBuild build = gpu::gpuBuild();
    return text + fmt::format("Compiler: {} for {}\nFast:     {}\nSafe:     {}\n", build.compiler, build.architectures,
                              build.fastFlags, build.safeFlags);
}

std::string checkText(const CheckRecord& check) {
    const Outcome& outcome = check.outcome;
    const double share = outcome.worst.shareOfTolerance();
    const std::string remark = !outcome.passed() ? outcome.detail
                               : share == 0
                                   ? "exact"
                                   : fmt::format("{:.2f} of the tolerance ({})", share, outcome.worst.quantity);
    return fmt::format("{:<36} {:<7} {:5.1f} s  {}\n", check.name, nameOf(outcome.failure), check.seconds, remark);
}

std::string summaryText(const Report& report) {
    const auto right = std::ranges::count(report.kernels, Verdict::right, &KernelRecord::verdict);
    std::string text = fmt::format("Verdict: {}{}. {} of {} kernels are right as they are.\n", nameOf(report.verdict()),
                                   report.isDrill ? " (a drill)" : "", right, report.kernels.size());
    for (const KernelRecord& kernel : report.kernels) {
        if (kernel.verdict == Verdict::untested) text += fmt::format("NOT TESTED {}\n", kernel.name);
    }
    for (const Finding& finding : report.findings) text += findingText(finding);
    return text;
}

/// A case for each kernel, and one for each failure that has no kernel.
std::string junitText(const Report& report) {
    if (!report.obstacle.empty())
        return io::junitText("verify", hostName(), {{"device", "error", "not tested", report.obstacle}}, "");
    std::vector<io::JunitCase> cases;
    for (const KernelRecord& kernel : report.kernels) {
        cases.push_back({kernel.name, kernel.verdict == Verdict::untested ? "skipped" : ""});
        for (const Finding& finding : report.findings) {
            if (finding.kernel == kernel.name) cases.back() = junitCaseOf(finding);
        }
    }
    for (const Finding& finding : report.findings) {
        if (finding.kernel.empty()) cases.push_back(junitCaseOf(finding));
    }
    return io::junitText("verify", hostName(), cases, headingText(report.device));
}

}  // namespace wavemd::verify
