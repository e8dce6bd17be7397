#include "io/xdr.hpp"

#include <endian.h>

#include <bit>
#include <cstring>
#include <limits>

#include "io/input_file.hpp"

namespace wavemd::io {
namespace {

std::size_t paddingAfter(std::size_t size) { return (4 - size % 4) % 4; }

void storeWord(char* to, std::uint32_t word) {
    word = htobe32(word);
    std::memcpy(to, &word, sizeof(word));
}

}  // namespace

std::uint64_t XdrReader::bigEndian(std::size_t size) {
    if (size > remaining()) requireRoom(1, size);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) value = value << 8U | bytes_[position_ + i];
    position_ += size;
    return value;
}

int XdrReader::integer() { return static_cast<int>(bigEndian(4)); }
std::int64_t XdrReader::integer64() { return static_cast<std::int64_t>(bigEndian(8)); }
float XdrReader::float32() { return std::bit_cast<float>(integer()); }
double XdrReader::float64() { return std::bit_cast<double>(integer64()); }
double XdrReader::real() { return realSize_ == sizeof(double) ? float64() : float32(); }
bool XdrReader::boolean() { return bigEndian(byteSize()) != 0; }
unsigned char XdrReader::byte() { return static_cast<unsigned char>(bigEndian(byteSize())); }
int XdrReader::unsignedShort() { return static_cast<std::uint16_t>(bigEndian(packed_ ? 2 : 4)); }
Double3 XdrReader::vector() { return {real(), real(), real()}; }
Tensor XdrReader::tensor() { return {vector(), vector(), vector()}; }

std::string XdrReader::plainString() { return std::string(asText(opaque(count(1)))); }

std::string XdrReader::string() {
    if (packed_) {
        const std::int64_t length = integer64();
        requireRoom(length, 1);
        return std::string(asText(opaque(length)));
    }
    skipIntegers(1);  // the length again, with its terminator
    return plainString();
}

std::span<const unsigned char> XdrReader::opaque(std::size_t size) {
    const std::size_t start = position_;
    skip(static_cast<std::int64_t>(size), 1);
    if (!packed_) skip(1, paddingAfter(size));
    return bytes_.subspan(start, size);
}

int XdrReader::count(std::size_t itemSize) {
    const int items = integer();
    requireRoom(items, itemSize);
    return items;
}

void XdrReader::requireRoom(std::int64_t items, std::size_t itemSize) const {
    require(items >= 0, "a count");
    if (itemSize > 0 && static_cast<std::size_t>(items) > remaining() / itemSize) {
        fail("the file is cut short or damaged: what begins at byte " + std::to_string(position_) +
             " does not fit in its " + std::to_string(bytes_.size()) + " bytes");
    }
}

int XdrReader::index(std::size_t size, const char* what) {
    const int value = integer();
    require(value >= 0 && static_cast<std::size_t>(value) < size, what);
    return value;
}

std::vector<int> XdrReader::integers(std::int64_t items) {
    requireRoom(items, sizeof(int));
    std::vector<int> values(items);
    for (int& value : values) value = integer();
    return values;
}

std::vector<double> XdrReader::reals(std::int64_t items) {
    requireRoom(items, realSize_);
    std::vector<double> values(items);
    for (double& value : values) {
        value = real();
        require(std::isfinite(value), "a number");
    }
    return values;
}

std::vector<Float3> XdrReader::vectors(std::int64_t items) {
    requireRoom(items, 3 * realSize_);
    std::vector<Float3> values(items);
    for (Float3& value : values) {
        const Double3 exact = vector();
        require(norm(exact) <= std::numeric_limits<float>::max(), "a position, velocity or force");
        value = exact.as<float>();
    }
    return values;
}

void XdrReader::skip(std::int64_t items, std::size_t itemSize) {
    requireRoom(items, itemSize);
    position_ += static_cast<std::size_t>(items) * itemSize;
}

void XdrReader::fail(const std::string& cause) const { failToRead(name_, cause); }

void XdrReader::failDamaged(const char* what) const {
    fail(std::string("the file is damaged: ") + what + " before byte " + std::to_string(position_) + " is invalid");
}

void XdrWriter::integer(std::int64_t value) {
    bytes_.resize(bytes_.size() + 4);
    storeWord(&bytes_[bytes_.size() - 4], static_cast<std::uint32_t>(value));
}

void XdrWriter::integer64(std::int64_t value) {
    integer(value >> 32);
    integer(value);
}

void XdrWriter::real(double value) { integer(std::bit_cast<int>(static_cast<float>(value))); }
void XdrWriter::float64(double value) { integer64(std::bit_cast<std::int64_t>(value)); }

void XdrWriter::tensor(const Tensor& value) {
    for (int i = 0; i < 9; ++i) real(value[i / 3][i % 3]);
}

void XdrWriter::vectors(std::span<const Float3> values) {
    const std::size_t start = bytes_.size();
    bytes_.resize(start + values.size_bytes());
    char* next = &bytes_[start];
    for (const Float3& value : values) {
        for (int axis = 0; axis < 3; ++axis, next += 4) storeWord(next, std::bit_cast<std::uint32_t>(value[axis]));
    }
}

void XdrWriter::plainString(std::string_view text) {
    integer(std::ssize(text));
    opaque(text);
}

void XdrWriter::string(std::string_view text) {
    integer(std::ssize(text) + 1);
    plainString(text);
}

void XdrWriter::opaque(std::string_view bytes) {
    bytes_ += bytes;
    bytes_.append(paddingAfter(bytes.size()), '\0');
}

}  // namespace wavemd::io
