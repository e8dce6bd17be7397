#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>

#include "base/error.hpp"
#include "base/fields.hpp"
#include "base/vector.hpp"

// Values as bytes, for digests and for the way from one rank to another of the same binary. A parcel has every field of
// a plain struct and none of its padding, so equal values give equal bytes.
namespace cereal {

template <class Archive, wavemd::PlainStruct T>
void serialize(Archive& archive, T& value) {
    wavemd::withFields(value, archive);
}

// Positions and velocities go in one piece.
template <class Archive>
void save(Archive& archive, const std::vector<wavemd::Float3>& vectors) {
    archive(vectors.size(), binary_data(vectors.data(), vectors.size() * sizeof(wavemd::Float3)));
}

template <class Archive>
void load(Archive& archive, std::vector<wavemd::Float3>& vectors) {
    std::size_t size = 0;
    archive(size);
    vectors.resize(size);
    archive(binary_data(vectors.data(), size * sizeof(wavemd::Float3)));
}

}  // namespace cereal

namespace wavemd {

template <class... T>
std::string pack(const T&... values) {
    std::ostringstream parcel;
    cereal::BinaryOutputArchive{parcel}(values...);
    return std::move(parcel).str();
}

/// Reads parcels that lie end to end.
class Unpacker {
public:
    explicit Unpacker(std::string parcels) : bytes_(std::move(parcels)) {}

    bool isEmpty() { return bytes_.peek() == std::istringstream::traits_type::eof(); }

    template <class... T>
    void take(T&... values) {
        try {
            cereal::BinaryInputArchive{bytes_}(values...);
        } catch (const cereal::Exception&) {
            throw Error("A message from another rank is too short. Do all ranks run one binary?");
        }
    }

private:
    std::istringstream bytes_;
};

template <class... T>
void unpack(std::string parcel, T&... values) {
    Unpacker(std::move(parcel)).take(values...);
}

}  // namespace wavemd
