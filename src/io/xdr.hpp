#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/vector.hpp"

// The big-endian encoding under all of GROMACS's binary files.
namespace wavemd::io {

/// Reads values from bytes in memory. It never reads past their end: that and every failed check throw an Error with
/// the file's name.
class XdrReader {
public:
    XdrReader(std::span<const unsigned char> bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {}

    void setDoublePrecision(bool isDouble) { realSize_ = isDouble ? sizeof(double) : sizeof(float); }
    /// Switches to the encoding of a .tpr's body since GROMACS 2020, which does not pad values to four bytes.
    void setPacked() { packed_ = true; }

    std::size_t remaining() const { return bytes_.size() - position_; }
    std::size_t realSize() const { return realSize_; }
    std::size_t byteSize() const { return packed_ ? 1 : 4; }

    int integer();
    std::int64_t integer64();
    float float32();
    double float64();
    double real();
    bool boolean();
    unsigned char byte();
    int unsignedShort();
    Double3 vector();
    Tensor tensor();
    /// A string as plain XDR stores it.
    std::string plainString();
    /// A string as GROMACS's serialisers store it.
    std::string string();
    /// `size` bytes, and the padding after them.
    std::span<const unsigned char> opaque(std::size_t size);

    /// Reads a number of items, each at least `itemSize` bytes long, and checks that the rest of the file holds them.
    int count(std::size_t itemSize);
    void requireRoom(std::int64_t items, std::size_t itemSize) const;
    /// Reads an index into something of `size` elements. `what` names it in the message.
    int index(std::size_t size, const char* what);

    std::vector<int> integers(std::int64_t items);
    std::vector<double> reals(std::int64_t items);
    /// Positions, velocities or forces, which must be finite.
    std::vector<Float3> vectors(std::int64_t items);
    void skip(std::int64_t items, std::size_t itemSize);
    void skipIntegers(std::int64_t items) { skip(items, sizeof(int)); }
    void skipReals(std::int64_t items) { skip(items, realSize_); }

    /// Unless `holds`, fails with the message that the file is damaged, and that `what` is invalid.
    void require(bool holds, const char* what) const {
        if (!holds) failDamaged(what);
    }
    [[noreturn]] void fail(const std::string& cause) const;

private:
    std::uint64_t bigEndian(std::size_t size);
    [[noreturn]] void failDamaged(const char* what) const;

    std::span<const unsigned char> bytes_;
    std::string name_;
    std::size_t position_ = 0;
    std::size_t realSize_ = sizeof(float);
    bool packed_ = false;
};

/// Builds a file's bytes in memory, in single precision.
class XdrWriter {
public:
    void integer(std::int64_t value);  // its low 32 bits
    void integer64(std::int64_t value);
    void real(double value);
    void float64(double value);
    void tensor(const Tensor& value);
    void vectors(std::span<const Float3> values);
    void plainString(std::string_view text);
    void string(std::string_view text);
    void opaque(std::string_view bytes);

    std::string take() { return std::move(bytes_); }

private:
    std::string bytes_;
};

inline std::span<const unsigned char> asBytes(std::string_view text) {
    return {reinterpret_cast<const unsigned char*>(text.data()), text.size()};
}

inline std::string_view asText(std::span<const unsigned char> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace wavemd::io
