#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"

// Plain values, vectors and strings as bytes, for the way from one rank to another of the same binary.
namespace wavemd::comm {

template <class T>
concept Resizable = requires(T container) { container.resize(0); };

template <class T>
void packOne(std::string& parcel, const T& value) {
    if constexpr (Resizable<T>) {
        static_assert(std::is_trivially_copyable_v<typename T::value_type>);
        packOne(parcel, value.size());
        parcel.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0]));
    } else {
        static_assert(std::is_trivially_copyable_v<T>);
        parcel.append(reinterpret_cast<const char*>(&value), sizeof(value));
    }
}

template <class... T>
void pack(std::string& parcel, const T&... values) {
    (packOne(parcel, values), ...);
}

inline void takeBytes(std::string_view& parcel, void* to, std::size_t bytes) {
    if (bytes > parcel.size()) throw Error("A message from another rank is too short. Do all ranks run one binary?");
    if (bytes > 0) std::memcpy(to, parcel.data(), bytes);
    parcel.remove_prefix(bytes);
}

template <class T>
void unpackOne(std::string_view& parcel, T& value) {
    if constexpr (Resizable<T>) {
        std::size_t size = 0;
        unpackOne(parcel, size);
        value.resize(size);
        takeBytes(parcel, value.data(), size * sizeof(value[0]));
    } else {
        takeBytes(parcel, &value, sizeof(value));
    }
}

/// Takes the values off the front of `parcel`.
template <class... T>
void unpack(std::string_view& parcel, T&... values) {
    (unpackOne(parcel, values), ...);
}

}  // namespace wavemd::comm
