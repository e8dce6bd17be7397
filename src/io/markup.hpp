#pragma once

#include <string>
#include <string_view>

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

}  // namespace wavemd::io
