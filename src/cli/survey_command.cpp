#include "cli/survey_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "bench/report.hpp"
#include "cli/console.hpp"
#include "io/safe_files.hpp"

namespace wavemd::cli {
namespace {

/// The command line for one device, without the flags that concern the whole cluster.
std::vector<std::string> argumentsForOneDevice(const Invocation& invocation, const std::string& command) {
    const bool hasBaseline = std::ranges::any_of(invocation.arguments, [](const std::string& word) {
        return word.ends_with("-baseline") || word.ends_with("-soak");
    });
    std::vector<std::string> arguments{command};
    for (auto word = invocation.arguments.begin(); word != invocation.arguments.end(); ++word) {
        const auto is = [&word](const std::string& flag) { return *word == '-' + flag || *word == "--" + flag; };
        if (is("json") || is("junit") || is("html") || is("patience") || (is("tolerance") && !hasBaseline)) {
            ++word;  // its value
        } else {
            arguments.push_back(*word);
        }
    }
    return arguments;
}

}  // namespace

void addSurveyFlags(Flags& flags, bench::SurveyOptions& options) {
    flags.section("On several ranks, which test every GPU of their nodes");
    flags.add("patience", options.patienceSeconds, "A device that has not answered in X seconds is silent (900).");
}

void checkSurveyFlags(const Flags& flags, const bench::SurveyOptions& options, const comm::Ranks& ranks) {
    for (const char* flag : {"gpu_id", "repro", "compare"}) {
        if (ranks.count() > 1 && !flags.given("split") && flags.given(flag))
            throw Error(fmt::format("-{} needs a single rank.", flag));
    }
    if (options.patienceSeconds <= 0) throw Error("-patience must be above 0.");
}

int surveyCluster(const Invocation& invocation, const bench::SurveyOptions& options, const std::string& backend,
                  const ReportPaths& paths) {
    const comm::Ranks& ranks = invocation.ranks;
    const bench::Survey survey =
        bench::surveyDevices(ranks, argumentsForOneDevice(invocation, options.command), options, backend);
    if (ranks.index() != 0) return 0;
    printNow(bench::surveyText(survey.devices));
    const std::string json = bench::surveyJson(options.command, survey.devices);
    if (!paths.json.empty()) io::storeResult(paths.json, json, true, tell);
    if (!paths.junit.empty())
        io::storeResult(paths.junit, bench::surveyJunit(options.command, survey.devices), false, tell);
    if (!paths.html.empty())
        io::storeResult(paths.html,
                        bench::comparisonHtml(bench::parseBenchResults(json, "this run"), options.tolerancePercent),
                        true, tell);
    if (!survey.allRanksAnswered) ranks.abortAll(survey.exitCode);
    return survey.exitCode;
}

}  // namespace wavemd::cli
