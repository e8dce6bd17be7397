#include "verify/verification.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>

#include "base/error.hpp"
#include "gpu/kernels.hpp"
#include "verify/diagnosis.hpp"
#include "verify/repro.hpp"
#include "verify/worker.hpp"

namespace wavemd::verify {
namespace {

bool hasSafeBuilds(const gpu::DeviceProperties& device) {
    return device.kind != gpu::DeviceKind::gpu || gpu::allKernels().front()->safeBuild != nullptr;
}

std::vector<Build> remediesOn(const gpu::DeviceProperties& device) {
    if (device.kind == gpu::DeviceKind::cpu) return {Build::safe};  // the arguments of its FFT suit only the twin
    if (!hasSafeBuilds(device)) return {Build::host};
    return {Build::safe, Build::host};
}

class Verification {
public:
    Verification(const std::vector<Check>& checks, const Options& options)
        : checks_(checks),
          options_(options),
          worker_(checks, options),
          kernels_(gpu::allKernels()),
          builds_(kernels_.size(), options.safe ? Build::safe : Build::fast) {
        if (options.safe && !hasSafeBuilds(worker_.device())) {
            throw Error("-safe needs a program that was built with -DWAVEMD_SAFE_KERNELS=ON.");
        }
        std::ranges::sort(kernels_, {}, &gpu::Kernel::index);
        report_.device = worker_.device();
        report_.busId = worker_.busId();
        report_.isDrill = !options.plants.empty();
        report_.isComplete = options.only.empty() && !options.failFast && !options.safe;
    }

    const gpu::DeviceProperties& device() const { return report_.device; }
    bool hasSeenEnough() const { return options_.failFast && !report_.findings.empty(); }

    bool selects(const Check& check) const {
        return options_.only.empty() || matches(options_.only, check.name) ||
               std::ranges::any_of(kernels_,
                                   [&](const gpu::Kernel* k) { return isWanted(*k) && check.aimsAt(k->name); });
    }

    const CheckRecord& run(std::size_t check) {
        const double start = omp_get_wtime();
        const RunTrial runTrial = [&](const Builds& builds) { return worker_.run({check, builds}); };
        Outcome outcome = runTrial(builds_);
        if (!outcome.passed() && outcome.failure != Failure::blocked) {
            const std::vector<Culprit> culprits = findCulprits(runTrial, builds_, outcome, remediesOn(device()));
            for (const Culprit& culprit : culprits) note(check, culprit);
            if (!culprits.empty()) outcome = runTrial(builds_);
            if (!outcome.passed()) note(check, {outcome.running, Build::banned, outcome});
        }
        return report_.checks.emplace_back(CheckRecord{checks_[check].name, outcome, omp_get_wtime() - start});
    }

    Report finish() {
        for (const gpu::Kernel* kernel : gpu::allKernels()) {
            const Verdict verdict = verdictOf(kernel->index);
            // The cpu device has no use for the launch shapes that only GPUs need.
            const bool expected = isWanted(*kernel) && device().kind != gpu::DeviceKind::cpu;
            if (expected || verdict != Verdict::untested) report_.kernels.push_back({kernel->name, verdict});
        }
        for (Finding& finding : report_.findings) {
            if (finding.kernel.empty()) finding.suspects = suspectsOf(finding.outcome);
        }
        if (!options_.reproFolder.empty() && repro_) {
            startRepro(options_.reproFolder, kernels_[repro_->recorded]->name,
                       headingText(device()) + summaryText(report_));
            worker_.run(*repro_);
        }
        return report_;
    }

private:
    bool isWanted(const gpu::Kernel& kernel) const {
        return options_.only.empty() || matches(options_.only, kernel.name);
    }

    void note(std::size_t check, const Culprit& culprit) {
        const bool pinned = culprit.kernel >= 0;
        report_.findings.push_back({pinned ? kernels_[culprit.kernel]->name : "", checks_[check].name, culprit.outcome,
                                    culprit.remedy == Build::safe});
        if (!pinned) return;
        if (!repro_) repro_ = Trial{check, builds_, culprit.kernel};
        builds_[culprit.kernel] = culprit.remedy;
    }

    /// The number of checks that launched a kernel and passed, or failed.
    std::ptrdiff_t checksWith(int kernel, bool passed) const {
        return std::ranges::count_if(report_.checks, [&](const CheckRecord& check) {
            return check.outcome.reached[kernel] && check.outcome.passed() == passed;
        });
    }

    Verdict verdictOf(int kernel) const {
        if (builds_[kernel] > Build::safe) return Verdict::wrong;
        if (checksWith(kernel, true) == 0) return Verdict::untested;
        return builds_[kernel] == Build::safe && !options_.safe ? Verdict::rightWithSafeBuilds : Verdict::right;
    }

    /// The kernels of a failed check that go best with all failures: those with the highest Ochiai coefficient.
    std::vector<std::string> suspectsOf(const Outcome& outcome) const {
        std::vector<std::string> suspects;
        double highest = 0;
        for (const gpu::Kernel* kernel : gpu::allKernels()) {
            if (!outcome.reached[kernel->index]) continue;
            const auto failed = static_cast<double>(checksWith(kernel->index, false));
            const double score = failed / std::sqrt(failed + static_cast<double>(checksWith(kernel->index, true)));
            if (score > highest) suspects.clear();
            if (score >= highest) suspects.emplace_back(kernel->name);
            highest = std::max(highest, score);
        }
        return suspects;
    }

    const std::vector<Check>& checks_;
    const Options& options_;
    Worker worker_;
    std::vector<const gpu::Kernel*> kernels_;  // by index
    Builds builds_;
    Report report_;
    std::optional<Trial> repro_;
};

}  // namespace

std::vector<Check> allChecks() {
    std::vector<Check> checks;
    for (const auto family : {primitiveChecks, pairChecks, meshChecks, forceChecks, updateChecks, pullChecks,
                              alchemyChecks, biasChecks, domainChecks, faultChecks}) {
        std::ranges::move(family(), std::back_inserter(checks));
    }
    return checks;
}

Report verifyNode(const std::vector<Check>& checks, const Options& options,
                  const std::function<void(const std::string&)>& print) {
    Verification verification(checks, options);
    if (std::ranges::none_of(checks, [&](const Check& check) { return verification.selects(check); })) {
        throw Error(fmt::format("-only '{}' matches no kernel and no check; -list prints the kernels.", options.only));
    }
    print(headingText(verification.device()) + "\n");
    for (std::size_t check = 0; check < checks.size() && !verification.hasSeenEnough(); ++check) {
        if (verification.selects(checks[check])) print(checkText(verification.run(check)));
    }
    return verification.finish();
}

}  // namespace wavemd::verify
