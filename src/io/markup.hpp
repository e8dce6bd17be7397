#pragma once

#include <fmt/chrono.h>
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace wavemd::io {

/// Text for HTML or XML: & < > " and each of `further` become character references.
inline std::string escapedMarkup(std::string_view text, std::string_view further) {
    const std::string special = std::string("&<>\"").append(further);
    std::string escaped;
    for (const char letter : text) {
        if (special.find(letter) == std::string::npos) {
            escaped += letter;
        } else {
            escaped.append("&#").append(std::to_string(letter)).append(";");
        }
    }
    return escaped;
}

/// Names come from files, and must not steer a terminal.
inline std::string printable(std::string text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto byte = static_cast<unsigned char>(text[at]);
        const bool highControl = at > 0 && text[at - 1] == '\xc2' && byte < 0xa0;
        if (highControl) text[at - 1] = '?';
        if (byte < ' ' || byte == 0x7f || highControl) text[at] = '?';
    }
    return text;
}

using TextRow = std::vector<std::string>;

/// The first `leftColumns` stand to the left, and the others to the right.
inline std::string textTable(const std::vector<TextRow>& rows, std::size_t leftColumns = 1) {
    std::vector<std::size_t> widths;
    for (const TextRow& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
    }
    std::string text;
    for (const TextRow& row : rows) {
        for (std::size_t k = 0; k < row.size(); ++k) {
            text += fmt::format(fmt::runtime(k < leftColumns ? "  {:<{}}" : "  {:>{}}"), printable(row[k]), widths[k]);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

/// The time now in UTC, as in 2026-03-06T14:03:11Z.
inline std::string timestamp() { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace wavemd::io
