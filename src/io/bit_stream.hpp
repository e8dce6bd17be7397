#pragma once

#include <endian.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Streams of bit fields, with the most significant bit of each byte first.
namespace wavemd::io {

using WideInteger = __uint128_t;

class BitWriter {
public:
    /// Appends a value that fits in `bits`, which are at most 32.
    void put(std::uint32_t value, int bits) {
        pending_ = pending_ << bits | value;
        pendingBits_ += bits;
        if (pendingBits_ < 32) return;
        pendingBits_ -= 32;
        words_.push_back(htobe32(static_cast<std::uint32_t>(pending_ >> pendingBits_)));
    }

    void putLowByteFirst(WideInteger value, int bits) {
        for (; bits >= 32; bits -= 32, value >>= 32U) put(__builtin_bswap32(static_cast<std::uint32_t>(value)), 32);
        const auto rest = static_cast<std::uint32_t>(value);
        const int inWholeBytes = bits / 8 * 8;
        const std::uint64_t wholeBytes = std::uint64_t{__builtin_bswap32(rest)} >> (32 - inWholeBytes);
        put(static_cast<std::uint32_t>(wholeBytes << (bits - inWholeBytes)) | rest >> inWholeBytes, bits);
    }

    std::string finish() {
        const std::size_t size = sizeof(std::uint32_t) * words_.size() + (pendingBits_ + 7) / 8;
        put(0, 32 - pendingBits_);
        return {reinterpret_cast<const char*>(words_.data()), size};
    }

private:
    std::vector<std::uint32_t> words_;
    std::uint64_t pending_ = 0;
    int pendingBits_ = 0;
};

/// Past the end of its bytes it reads zeros, and remembers that it did.
class BitReader {
public:
    explicit BitReader(std::span<const unsigned char> bytes) : bytes_(bytes) {}

    std::uint32_t get(int bits) {
        for (; pendingBits_ < bits; pendingBits_ += 8, ++position_) {
            pending_ = pending_ << 8U | (position_ < bytes_.size() ? bytes_[position_] : 0U);
        }
        pendingBits_ -= bits;
        return static_cast<std::uint32_t>(pending_ >> pendingBits_ & ((std::uint64_t{1} << bits) - 1));
    }

    WideInteger getLowByteFirst(int bits) {
        WideInteger value = 0;
        for (int done = 0; done < bits; done += 8) value |= WideInteger{get(std::min(bits - done, 8))} << done;
        return value;
    }

    bool overran() const { return position_ > bytes_.size(); }

private:
    std::span<const unsigned char> bytes_;
    std::size_t position_ = 0;
    std::uint64_t pending_ = 0;
    int pendingBits_ = 0;
};

}  // namespace wavemd::io
