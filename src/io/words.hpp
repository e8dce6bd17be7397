#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace wavemd::io {

inline constexpr std::string_view blanks = " \t\r\n";

/// Removes the first word from `text` and returns it.
inline std::string_view takeWord(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    const std::string_view word = text.substr(0, text.find_first_of(blanks));
    text.remove_prefix(word.size());
    return word;
}

/// Nothing unless the whole word is a number.
template <class Number>
std::optional<Number> parseWord(std::string_view word) {
    if (word.starts_with('+')) word.remove_prefix(1);
    Number value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
    return value;
}

}  // namespace wavemd::io
