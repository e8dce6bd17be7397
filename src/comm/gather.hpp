#pragma once

#include <vector>

#include "base/parcel.hpp"
#include "comm/ranks.hpp"

namespace wavemd::comm {

/// Gives every rank the values of all, in the order of the ranks.
template <class T>
std::vector<T> gatherValues(const Ranks& ranks, const std::vector<T>& own) {
    std::vector<T> all;
    for (const std::string& parcel : ranks.gather(pack(own))) {
        std::vector<T> values;
        unpack(parcel, values);
        all.insert(all.end(), values.begin(), values.end());
    }
    return all;
}

}  // namespace wavemd::comm
