#include <fmt/core.h>

#include <filesystem>
#include "base/error.hpp"
#include "cli/backend_flags.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "cli/survey_command.hpp"
#include "gpu/kernels.hpp"
#include "io/safe_files.hpp"
#include "verify/verdicts.hpp"
#include "verify/verification.hpp"

namespace wavemd::cli {
namespace {

struct VerifyFlags {
    verify::Options options;
    std::vector<std::string> plants;
    std::string json, junit;
    bool list = false, listsDevices = false;
    bench::SurveyOptions survey{.command = "verify"};
};

[[nodiscard]] bool parseVerifyFlags(const Invocation& invocation, VerifyFlags& given) {
    verify::Options& options = given.options;
    Flags flags(
        "verify",
        "Checks every kernel on this node against the CPU, and names those that are wrong. Where the safe build "
        "of such a kernel is right, mdrun uses it from then on. Exit code 0: all is right. 3: right with safe "
        "builds. 4: wrong. 1: could not test.");
    std::vector<std::string> withKernels = backendChoices();
    std::erase(withKernels, "reference");
    flags.addChoice("backend", withKernels, options.backend,
                    "What to check. auto takes the GPU if the node shows one, and the CPU otherwise.");
    flags.add("gpu_id", options.gpuIndex, "The number of the GPU to check.");
    flags.add("nt", options.threads, "The most CPU threads to compute with.");
    flags.add("devices", given.listsDevices, "Print the numbers of the GPUs that wavemd sees, and check nothing.");
    flags.add("list", given.list, "Print the names of the kernels, and check nothing.");
    flags.add("only", "PATTERN", options.only,
              "Check only these kernels, as in 'pme.*,fft.*', or run only these checks.");
    flags.add("safe", options.safe, "Check the safe builds in place of the fast ones.");
    flags.add("failfast", options.failFast, "Stop after the first check that fails.");
    flags.add("timeout", options.timeout, "A launch that takes X seconds is a hang. 0 means 4 on a GPU, else 30.");
    flags.add("json", "FILE", given.json, "Write the report as JSON.");
    flags.add("junit", "FILE", given.junit, "Write the report as JUnit XML.");
    flags.add("repro", "DIR", options.reproFolder,
              "Write what a compiler's vendor needs for the first failing kernel.");
    flags.add("plant", "KERNEL:KIND", given.plants,
              "A drill: put a fault into a kernel's fast build. KIND is wrong, fault, hang or overrun.");
    addSurveyFlags(flags, given.survey);
    if (!flags.parse(invocation.arguments)) return false;
    checkSurveyFlags(flags, given.survey, invocation.ranks);
    if (options.threads < 0 || options.threads > 1024) throw Error("-nt must be from 0 to 1024.");
    if (options.timeout < 0) throw Error("-timeout cannot be negative.");
    if (!options.reproFolder.empty() && io::fileExists(options.reproFolder + "/wavemd")) {
        throw Error(fmt::format("{} already holds a wavemd; give -repro another folder.", options.reproFolder));
    }
    for (const std::string& plant : given.plants) options.plants.push_back(verify::Plant::parse(plant));
    if (!given.json.empty() && !given.junit.empty() && io::samePath(given.json, given.junit)) {
        throw Error(fmt::format("-json and -junit both name {}. Give each its own file.", given.json));
    }
    for (const std::string& path : {given.json, given.junit}) {
        if (!path.empty()) io::checkCanCreate(path, false);
    }
    return true;
}

void storeReports(const verify::Report& report, const VerifyFlags& given, bool onlyOverOldOnes = false) {
    const auto isWanted = [&](const std::string& path) {
        return !path.empty() &&
               (!onlyOverOldOnes || (std::filesystem::is_regular_file(std::filesystem::symlink_status(path))));
    };
    if (isWanted(given.json)) io::storeResult(given.json, verify::jsonText(report), false, tell);
    if (isWanted(given.junit)) io::storeResult(given.junit, verify::junitText(report), false, tell);
}

/// The checks have their answer whether or not it can be kept, so a failure here is only told.
void keepVerdict(const verify::Report& report) {
    if (report.isDrill || !report.isComplete || report.verdict() == verify::Verdict::untested) return;
    try {
        const std::string path = verify::verdictPath(report.device, report.busId);
        if (path.empty()) throw Error("None of WAVEMD_VERDICTS, XDG_CACHE_HOME and HOME is set.");
        verify::storeVerdict(report, path);
        printNow(fmt::format("The verdict is stored in {}\n", path));
    } catch (const Error& error) {
        printNow(fmt::format("The verdict is not stored, so mdrun will not know it. {}\n", error.what()));
    }
}

}  // namespace

int verifyCommand(const Invocation& invocation) {
    VerifyFlags given;
    if (!parseVerifyFlags(invocation, given)) return 0;
    if (given.listsDevices) {
        for (int index = 0; index < gpu::gpuCount(); ++index) fmt::print("{}\n", index);
        return 0;
    }
    if (given.list) {
        for (const gpu::Kernel* kernel : gpu::allKernels()) {
            if (given.options.only.empty() || verify::matches(given.options.only, kernel->name))
                fmt::print("{}\n", kernel->name);
        }
        return 0;
    }
    if (invocation.ranks.count() > 1)
        return surveyCluster(invocation, given.survey, given.options.backend, {given.json, given.junit});
    // No report of an earlier run may outlive this one, however it ends.
    storeReports({.obstacle = "wavemd verify has not come to its end."}, given, true);
    verify::Report report;
    try {
        invocation.ranks.requireJoined();
        report = verify::verifyNode(verify::allChecks(), given.options, printNow);
    } catch (const std::exception& error) {
        storeReports({.obstacle = error.what()}, given);
        throw;
    }
    printNow("\n");
    keepVerdict(report);
    printNow(verify::summaryText(report));
    storeReports(report, given);
    return static_cast<int>(report.verdict());
}

}  // namespace wavemd::cli
