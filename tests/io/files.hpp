#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"
#include "io/input_file.hpp"
#include "io/xdr.hpp"

namespace wavemd::io {

inline std::string dataFile(const std::string& name) { return WAVEMD_DATA_DIR "/" + name; }

inline std::string contentsOf(const std::string& path) { return std::string(asText(InputFile(path).bytes())); }

/// Matches a callable that throws an Error whose message holds all of `parts`.
template <class... Text>
auto failsSaying(const Text&... parts) {
    return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(parts)...));
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

/// `bytes` with one big-endian int replaced.
inline std::string withInteger(std::string bytes, std::size_t offset, int value) {
    XdrWriter out;
    out.integer(value);
    return bytes.replace(offset, sizeof(value), out.take());
}

}  // namespace wavemd::io
