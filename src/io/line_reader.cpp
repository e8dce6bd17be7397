#include "io/line_reader.hpp"

#include <algorithm>

#include "io/input_file.hpp"
#include "io/words.hpp"

namespace wavemd::io {
namespace {

std::string_view withoutTrailingBlanks(std::string_view text) {
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view wordAfter(std::string_view text, std::string_view label) {
    const std::size_t place = text.rfind(label);
    if (place == std::string_view::npos) return {};
    text.remove_prefix(place + label.size());
    return takeWord(text);
}

}  // namespace

LineReader::LineReader(std::string_view text, std::string name)
    : rest_(withoutTrailingBlanks(text)), name_(std::move(name)) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    if (rest_.starts_with(byteOrderMark)) rest_.remove_prefix(byteOrderMark.size());
    if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF"))
        failToRead(name_, "it is UTF-16 text; save it as UTF-8");
}

std::string_view LineReader::next(const char* what) {
    if (atEnd()) fail(std::string("the file ends before ") + what);
    const auto* end = std::ranges::find_if(rest_, [](char letter) { return letter == '\n' || letter == '\r'; });
    const std::string_view line(rest_.begin(), end);
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
    ++lineNumber_;
    return withoutTrailingBlanks(line);
}

double LineReader::number(std::string_view field, const char* what, double largest) const {
    const std::optional<double> value = parseWord<double>(takeWord(field));
    if (!value || !(std::abs(*value) < largest) || !takeWord(field).empty())
        fail(std::string(what) + " is missing or not a number");
    return *value;
}

void LineReader::fail(const std::string& cause) const {
    failToRead(name_, "line " + std::to_string(lineNumber_) + ": " + cause);
}

std::string_view columns(std::string_view line, std::size_t start, std::size_t width) {
    return line.substr(std::min(start, line.size()), width);
}

void readTimeAndStep(std::string_view title, Frame& frame) {
    const std::optional<double> time = parseWord<double>(wordAfter(title, "t="));
    const std::optional<std::int64_t> step = parseWord<std::int64_t>(wordAfter(title, "step="));
    if (time && std::isfinite(*time)) {
        frame.time = *time;
        frame.hasTime = true;
    }
    if (step) {
        frame.step = *step;
        frame.hasStep = true;
    }
}

}  // namespace wavemd::io
