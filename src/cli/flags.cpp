#include "cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <sstream>
#include <utility>

#include "base/build_info.hpp"
#include "base/error.hpp"

namespace wavemd::cli {
namespace {

constexpr std::size_t helpIndent = 24;
constexpr std::size_t helpWidth = 100;

/// A dash before a digit or a point starts a negative number.
bool isFlag(const std::string& word) {
    return word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<unsigned char>(word[1])) == 0 &&
           word[1] != '.';
}

template <class Number>
Number parseNumber(const std::string& word) {
    Number value{};
    const char* end = word.data() + word.size();
    const auto [stop, failure] = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), end, value);
    if (failure == std::errc::result_out_of_range) throw Error(fmt::format("cannot hold a value as large as {}", word));
    if (failure != std::errc() || stop != end || !std::isfinite(static_cast<double>(value))) {
        throw Error(fmt::format("needs {}, not '{}'", std::is_integral_v<Number> ? "an integer" : "a number", word));
    }
    return value;
}

template <class Number>
std::function<void(Flags::Words)> numberSetter(Number& value) {
    return [&value](Flags::Words words) { value = parseNumber<Number>(words[0]); };
}

bool parseTruth(const std::string& word) {
    if (word == "yes" || word == "true" || word == "1") return true;
    if (word == "no" || word == "false" || word == "0") return false;
    throw Error(fmt::format("takes yes, no or no value, not '{}'", word));
}

/// The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into the other.
std::size_t editDistance(const std::string& a, const std::string& b) {
    std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    std::iota(cost[0].begin(), cost[0].end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        cost[i][0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replacing = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
            cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replacing});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a.size()][b.size()];
}

/// Fills lines with the words of `text`, which starts after `head` and at the column `indent`.
std::string hangingParagraph(std::string head, const std::string& text, std::size_t indent) {
    std::string paragraph;
    std::string line = std::move(head);
    if (indent > 0 && line.size() >= indent) paragraph = std::exchange(line, "") + '\n';
    line.resize(indent, ' ');
    std::istringstream words(text);
    for (std::string word; words >> word;) {
        if (line.size() + word.size() >= helpWidth) paragraph += std::exchange(line, std::string(indent, ' ')) + '\n';
        line += (line.size() > indent ? " " : "") + word;
    }
    return paragraph + line + '\n';
}

}  // namespace

std::string nearestWord(const std::string& word, std::span<const std::string> candidates) {
    std::string nearest;
    std::size_t least = 2 + word.size() / 5;  // one slip, and one more for every five letters
    for (const std::string& candidate : candidates) {
        const bool abbreviated = word.size() > 2 && candidate.starts_with(word);
        const std::size_t distance = abbreviated ? 1 : editDistance(word, candidate);
        if (distance < least) {
            least = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

Flags::Flags(std::string command, std::string description)
    : command_(std::move(command)), description_(std::move(description)) {
    for (const char* name : {"h", "help", "version", "quiet", "copyright"}) {
        declare({.name = name, .kind = Kind::toggle, .assign = [](Words) {}});
    }
}

void Flags::section(std::string title) { section_ = std::move(title); }

void Flags::declare(Flag flag) {
    flag.section = section_;
    flags_.push_back(std::move(flag));
}

void Flags::add(std::string name, bool& value, std::string help) {
    declare({std::move(name), Kind::toggle, value ? "no" : "", std::move(help),
             [&value](Words words) { value = parseTruth(words[0]); }});
}

void Flags::add(std::string name, int& value, std::string help) {
    declare({std::move(name), Kind::single, "N", std::move(help), numberSetter(value)});
}

void Flags::add(std::string name, std::int64_t& value, std::string help) {
    declare({std::move(name), Kind::single, "N", std::move(help), numberSetter(value)});
}

void Flags::add(std::string name, double& value, std::string help) {
    declare({std::move(name), Kind::single, "X", std::move(help), numberSetter(value)});
}

void Flags::add(std::string name, std::function<void(int)> take, std::string help) {
    declare({std::move(name), Kind::single, "N", std::move(help),
             [take = std::move(take)](Words words) { take(parseNumber<int>(words[0])); }});
}

void Flags::add(std::string name, Int3& value, std::string help) {
    declare({std::move(name), Kind::list, "N N N", std::move(help), [&value](Words words) {
                 if (words.size() != 1 && words.size() != 3) throw Error("takes three numbers");
                 for (int axis = 0; axis < 3; ++axis) value[axis] = parseNumber<int>(words[axis % words.size()]);
             }});
}

void Flags::add(std::string name, std::string placeholder, std::string& value, std::string help) {
    declare({std::move(name), Kind::single, std::move(placeholder), std::move(help),
             [&value](Words words) { value = words[0]; }});
}

void Flags::add(std::string name, std::string placeholder, std::vector<std::string>& values, std::string help) {
    declare({std::move(name), Kind::list, std::move(placeholder) + "...", std::move(help),
             [&values](Words words) { values.assign(words.begin(), words.end()); }});
}

void Flags::add(std::string name, std::string placeholder, std::optional<std::string>& value, std::string help) {
    declare({std::move(name), Kind::optional, "[" + std::move(placeholder) + "]", std::move(help),
             [&value](Words words) { value = words.empty() ? "" : words[0]; }});
}

void Flags::addChoice(std::string name, std::vector<std::string> choices, std::string& value, std::string help) {
    std::string placeholder = fmt::format("{}", fmt::join(choices, "|"));
    auto choose = [&value, choices = std::move(choices)](Words words) {
        if (std::ranges::find(choices, words[0]) == choices.end()) {
            throw Error(fmt::format("takes one of {}, not '{}'", fmt::join(choices, ", "), words[0]));
        }
        value = words[0];
    };
    declare({std::move(name), Kind::single, std::move(placeholder), std::move(help), std::move(choose)});
}

void Flags::ignore(const std::vector<std::string>& names) {
    for (const std::string& name : names) declare({.name = name, .kind = Kind::ignored});
}

void Flags::refuse(const std::vector<std::string>& names, const std::string& reason) {
    for (const std::string& name : names) declare({.name = name, .kind = Kind::refused, .help = reason});
}

const Flags::Flag* Flags::find(const std::string& name) const {
    const auto flag = std::ranges::find(flags_, name, &Flag::name);
    return flag == flags_.end() ? nullptr : &*flag;
}

std::string Flags::unknownFlagMessage(const std::string& name) const {
    std::vector<std::string> names;
    for (const Flag& flag : flags_) {
        names.push_back(flag.name);
        if (flag.kind == Kind::toggle) names.push_back("no" + flag.name);
    }
    const std::string nearest = nearestWord(name, names);
    return fmt::format("is not a flag of wavemd {}{}", command_,
                       nearest.empty() ? "" : fmt::format("; the nearest is -{}", nearest));
}

/// Its Errors continue a sentence that starts with the flag.
void Flags::apply(const std::string& word, Words values) {
    const std::string name = word.substr(word.starts_with("--") ? 2 : 1);
    const bool negated = find(name) == nullptr && name.starts_with("no");
    const auto flag = std::ranges::find(flags_, negated ? name.substr(2) : name, &Flag::name);
    if (flag == flags_.end() || (negated && flag->kind != Kind::toggle && flag->kind < Kind::ignored)) {
        throw Error(unknownFlagMessage(name));
    }
    if (std::exchange(flag->given, true)) throw Error("is given more than once");
    if (negated && !values.empty()) throw Error(fmt::format("takes no value, but '{}' follows it", values[0]));
    if (flag->kind == Kind::refused && !negated) throw Error("is not supported: " + flag->help);
    if (flag->kind >= Kind::ignored) return;
    if (values.size() > 1 && flag->kind != Kind::list) {
        throw Error(fmt::format("takes one value, but '{}' follows '{}'", values[1], values[0]));
    }
    if (flag->kind == Kind::toggle) {
        flag->negated = negated || (!values.empty() && !parseTruth(values[0]));
        flag->assign(std::array{std::string(flag->negated ? "no" : "yes")});
        return;
    }
    if (values.empty() && flag->kind != Kind::optional) throw Error("needs a value");
    flag->assign(values);
}

bool Flags::parse(Words words) {
    std::vector<std::string> mistakes;
    for (auto word = words.begin(); word != words.end();) {
        const auto next = std::find_if(word + 1, words.end(), isFlag);
        try {
            if (!isFlag(*word)) throw Error("follows no flag");
            apply(*word, {word + 1, next});
        } catch (const Error& error) {
            mistakes.push_back(fmt::format("{} {}.", *word, error.what()));
        }
        word = next;
    }
    if (!mistakes.empty()) {
        throw Error(fmt::format("{}\n'wavemd {} -h' lists the flags.", fmt::join(mistakes, "\n"), command_));
    }
    const bool helpWanted = switchedOn("h") || switchedOn("help");
    if (!helpWanted && !switchedOn("version")) return true;
    fmt::print("{}", helpWanted ? help() : buildReport());
    return false;
}

bool Flags::given(const std::string& name) const {
    const Flag* flag = find(name);
    return flag != nullptr && flag->given;
}

bool Flags::switchedOn(const std::string& name) const { return given(name) && !find(name)->negated; }

bool Flags::quiet() const { return switchedOn("quiet"); }

std::vector<std::string> Flags::ignored() const {
    std::vector<std::string> names;
    for (const Flag& flag : flags_) {
        if (flag.kind == Kind::ignored && flag.given) names.push_back('-' + flag.name);
    }
    return names;
}

std::string Flags::help() const {
    std::string text = fmt::format("Usage: wavemd {} [FLAGS]\n\n{}", command_, hangingParagraph("", description_, 0));
    std::string heading;
    std::string ignoredNames;
    std::string refusedNames;
    for (const Flag& flag : flags_) {
        if (flag.kind >= Kind::ignored) (flag.kind == Kind::ignored ? ignoredNames : refusedNames) += " -" + flag.name;
        if (flag.kind >= Kind::ignored || flag.help.empty()) continue;
        if (std::exchange(heading, flag.section) != flag.section) text += fmt::format("\n{}\n", heading);
        const std::string head = flag.kind == Kind::toggle ? fmt::format("  -{}{}", flag.placeholder, flag.name)
                                                           : fmt::format("  -{} {}", flag.name, flag.placeholder);
        text += hangingParagraph(head, flag.help, helpIndent);
    }
    text += "\nIn every command\n" +
            hangingParagraph("  -h, -version", "Print this text, or the version.", helpIndent) +
            hangingParagraph("  -quiet", "Leave out the opening lines.", helpIndent);
    if (!ignoredNames.empty()) text += "\nAccepted, with no effect\n" + hangingParagraph("", ignoredNames, 2);
    if (!refusedNames.empty()) text += "\nRefused\n" + hangingParagraph("", refusedNames, 2);
    return text;
}

}  // namespace wavemd::cli
