#include "bench/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/processor.hpp"
#include "bench/result.hpp"
#include "bench/subprocess.hpp"
#include "bench/survey_report.hpp"
#include "comm/gather.hpp"
#include "gpu/device.hpp"
#include "verify/report.hpp"

namespace wavemd::bench {
namespace {

std::string lastLinesOf(const std::string& text) {
    constexpr int lines = 12;
    std::size_t start = text.size();
    for (int line = 0; line <= lines && start != 0 && start != std::string::npos; ++line)
        start = text.rfind('\n', start - 1);
    return text.substr(start == std::string::npos ? 0 : start);
}

void readVerifyResult(int exitCode, SurveyedDevice& device) {
    const nlohmann::json properties = nlohmann::json::parse(device.json);
    device.kind = fmt::format("{} ({})", properties.value("device", ""), properties.value("architecture", ""));
    switch (static_cast<verify::Verdict>(exitCode)) {
        case verify::Verdict::right: device.health = Health::right; break;
        case verify::Verdict::rightWithSafeBuilds: device.health = Health::rightWithSafeBuilds; break;
        case verify::Verdict::untested: device.health = Health::untested; break;
        default: device.health = Health::wrong;
    }
}

/// With sound physics, bench fails only if the device is slower than -baseline.
void readBenchOutcome(int exitCode, SurveyedDevice& device) {
    const BenchResult result = parseBenchResults(device.json, device.label()).at(0);
    device.kind = fmt::format("{} ({})", result.machine.device, result.machine.architecture);
    device.health = exitCode == 0 ? Health::right : Health::slow;
    for (const BenchSystemResult& system : result.systems) {
        if (system.failure.empty()) {
            device.rates[system.name] = system.medianRate();
        } else {
            device.health = Health::wrong;
        }
    }
}

void judgeDevice(const SubprocessResult& result, const SurveyOptions& options, SurveyedDevice& device) {
    device.json = result.json;
    if (!result.exitCode) {
        device.detail = fmt::format("It gave no answer in {:g} s.\n", options.patienceSeconds);
    } else if (result.json.empty()) {
        device.health = *result.exitCode == 1 ? Health::untested : Health::wrong;
        device.detail = fmt::format("{} ended with exit code {} and no report.\n", options.command, *result.exitCode);
    } else {
        (options.command == "verify" ? readVerifyResult : readBenchOutcome)(*result.exitCode, device);
    }
    if (device.health != Health::right) device.detail += lastLinesOf(result.output);
}

/// Every rank learns of all devices before any is tested, so that a rank which never answers can be named.
std::vector<SurveyedDevice> listDevices(const comm::Ranks& ranks, const std::vector<int>& own) {
    std::vector<SurveyedDevice> devices;
    for (const int index : own) devices.push_back({.host = hostName(), .rank = ranks.index(), .index = index});
    return comm::gatherValues(ranks, devices);
}

std::string testOwnDevices(const std::vector<std::string>& arguments, const SurveyOptions& options,
                           const std::vector<int>& own, bool onGpus) {
    std::vector<SubprocessResult> results;
    for (const int index : own) {
        std::vector<std::string> words = arguments;
        // bench takes a list, in which 11 without a comma would be GPU 1 twice.
        if (onGpus)
            words.insert(words.end(), {"-gpu_id", fmt::format("{}{}", index, options.command == "bench" ? "," : "")});
        SubprocessResult result{.exitCode = 1};
        try {
            result = runAsSubprocess(words, options.patienceSeconds);
        } catch (const std::exception& error) {
            result.output = fmt::format("{}\n", error.what());
        }
        results.push_back(result);
    }
    return pack(results);
}

void judgeDevices(const std::vector<std::optional<std::string>>& answers, const SurveyOptions& options,
                  std::vector<SurveyedDevice>& devices) {
    for (int rank = 0; rank < std::ssize(answers); ++rank) {
        std::vector<SubprocessResult> results;
        if (const std::optional<std::string>& answer = answers[rank]) unpack(*answer, results);
        std::size_t next = 0;
        for (SurveyedDevice& device : devices) {
            if (device.rank != rank) continue;
            judgeDevice(next < results.size() ? results[next++] : SubprocessResult{}, options, device);
        }
    }
    markSlowDevices(devices, options.tolerancePercent);
}

int exitCodeOfSurvey(const std::vector<SurveyedDevice>& devices, const std::string& command) {
    const Health worst = std::ranges::max_element(devices, {}, &SurveyedDevice::health)->health;
    if (worst == Health::right) return 0;
    if (worst == Health::rightWithSafeBuilds) return static_cast<int>(verify::Verdict::rightWithSafeBuilds);
    return worst == Health::wrong && command == "verify" ? static_cast<int>(verify::Verdict::wrong) : 1;
}

}  // namespace

std::vector<int> gpusToSurvey(int visible, int rankOnNode, int ranksOnNode) {
    std::vector<int> indices{rankOnNode % std::max(visible, 1)};
    for (int index = rankOnNode + ranksOnNode; index < visible; index += ranksOnNode) indices.push_back(index);
    return indices;
}

Survey surveyDevices(const comm::Ranks& ranks, const std::vector<std::string>& arguments, const SurveyOptions& options,
                     const std::string& backend) {
    const int visible = backend == "auto" || backend == "gpu" ? gpu::gpuCount() : 0;
    const std::vector<int> own = gpusToSurvey(visible, ranks.indexOnNode(), ranks.countOnNode());
    std::vector<SurveyedDevice> devices = listDevices(ranks, own);
    const auto mostOnOneRank =
        static_cast<double>(std::ranges::max(comm::gatherValues(ranks, std::vector{own.size()})));
    constexpr double graceSeconds = 30;

    const std::string answer = testOwnDevices(arguments, options, own, visible > 0);
    const auto answers = ranks.collect(answer, mostOnOneRank * options.patienceSeconds + graceSeconds);
    if (ranks.index() != 0) return {};
    judgeDevices(answers, options, devices);
    return {devices, exitCodeOfSurvey(devices, options.command),
            std::ranges::all_of(answers, &std::optional<std::string>::has_value)};
}

}  // namespace wavemd::bench
