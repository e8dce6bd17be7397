#pragma once

#include <md5.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace wavemd::io {

/// The MD5 sum of a range's bytes, in hexadecimal. The elements must have no padding.
template <class Range>
std::string digestOf(const Range& range) {
    const std::span bytes = std::as_bytes(std::span(range));
    std::array<char, MD5_DIGEST_STRING_LENGTH> text{};
    return MD5Data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), text.data());
}

}  // namespace wavemd::io
