#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

// Streams of bit fields, with the most significant bit of each byte first.
namespace wavemd::io {

using WideInteger = __uint128_t;

class BitWriter {
public:
    /// Appends a value that fits in `bits`, which are at most 32.
    void put(std::uint32_t value, int bits) {
        pending_ = pending_ << bits | value;
        pendingBits_ += bits;
        for (; pendingBits_ >= 8; pendingBits_ -= 8)
            bytes_.push_back(static_cast<char>(pending_ >> (pendingBits_ - 8)));
    }

    void putLowByteFirst(WideInteger value, int bits) {
        for (; bits > 0; bits -= 8, value >>= 8U) put(static_cast<std::uint8_t>(value), std::min(bits, 8));
    }

    std::string finish() {
        if (pendingBits_ > 0) put(0, 8 - pendingBits_);
        return std::move(bytes_);
    }

private:
    std::string bytes_;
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
