#pragma once

#include <algorithm>

#include "io/markup.hpp"

namespace wavemd::io {

struct JunitCase {
    std::string name;
    std::string outcome;  // empty if it passed; otherwise failure, error or skipped
    std::string type, message;
};

/// A JUnit file for `wavemd COMMAND`.
inline std::string junitText(const std::string& command, const std::string& host, const std::vector<JunitCase>& cases,
                             const std::string& remarks) {
    const auto escaped = [](std::string text) {
        std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' && letter != '\n'; }, '?');
        return escapedMarkup(text, "\n");  // an attribute would lose its line ends
    };
    std::string text = fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuite name=\"wavemd {}\" hostname=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" timestamp=\"{}\">\n",
        command, escaped(host), cases.size(), std::ranges::count(cases, "failure", &JunitCase::outcome),
        std::ranges::count(cases, "error", &JunitCase::outcome), timestamp());
    for (const JunitCase& each : cases) {
        const std::string facts =
            each.message.empty() ? "" : fmt::format(R"( type="{}" message="{}")", each.type, escaped(each.message));
        text +=
            fmt::format("  <testcase classname=\"wavemd.{}\" name=\"{}\">{}</testcase>\n", command, escaped(each.name),
                        each.outcome.empty() ? "" : fmt::format("<{}{}/>", each.outcome, facts));
    }
    return text + fmt::format("  <system-out>{}</system-out>\n</testsuite>\n", escaped(remarks));
}

}  // namespace wavemd::io
