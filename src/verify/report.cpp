#include "verify/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "io/markup.hpp"

namespace wavemd::verify {
namespace {

std::string findingText(const Finding& finding) {
    const std::string kernel = finding.kernel.empty() ? "no single kernel" : finding.kernel;
    std::string text = fmt::format("FAILED {}: {} in check {}\n  {}\n", kernel, nameOf(finding.outcome.failure),
                                   finding.check, finding.outcome.detail);
    if (!finding.suspects.empty()) text += fmt::format("  Suspects: {}\n", fmt::join(finding.suspects, " "));
    return text + (finding.safeBuildPasses ? "  Its safe build passes.\n" : "  No safe build cures it.\n");
}

/// An XML attribute would lose its line ends.
std::string escaped(const std::string& text) { return io::escapedMarkup(text, "\n"); }

std::string junitCase(const std::string& name, const std::string& body) {
    return fmt::format("  <testcase classname=\"wavemd.verify\" name=\"{}\">{}</testcase>\n", escaped(name), body);
}

std::string junitFailure(const Finding& finding) {
    return fmt::format(R"(<failure type="{}" message="{}"/>)", nameOf(finding.outcome.failure),
                       escaped(findingText(finding)));
}

}  // namespace

Verdict Report::verdict() const {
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

std::string hostName() {
    std::array<char, 256> name{};
    return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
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
    std::string cases;
    std::size_t count = report.kernels.size();
    std::size_t failures = 0;
    for (const KernelRecord& kernel : report.kernels) {
        std::string body = kernel.verdict == Verdict::untested ? "<skipped/>" : "";
        for (const Finding& finding : report.findings) {
            if (finding.kernel == kernel.name) body = junitFailure(finding);
        }
        failures += body.starts_with("<failure") ? 1 : 0;
        cases += junitCase(kernel.name, body);
    }
    for (const Finding& finding : report.findings) {
        if (!finding.kernel.empty()) continue;
        ++count;
        ++failures;
        cases += junitCase(finding.check, junitFailure(finding));
    }
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuite name=\"wavemd verify\" hostname=\"{}\" tests=\"{}\" failures=\"{}\">\n"
        "{}  <system-out>{}</system-out>\n</testsuite>\n",
        escaped(hostName()), count, failures, cases, escaped(headingText(report.device)));
}

}  // namespace wavemd::verify
