#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/parcel.hpp"
#include "cli/ranks.hpp"

namespace wavemd::cli {

/// Which rank runs which members of -multidir. Each gets a block, so that most neighbours share a rank.
struct Placement {
    int members = 0;
    int ranks = 1;

    int firstOn(int rank) const { return (rank * members + ranks - 1) / ranks; }
};

/// Gives every rank the values of all, in the order of the ranks.
template <class T>
std::vector<T> gatherValues(const Ranks& ranks, const std::vector<T>& own) {
    std::string parcel;
    pack(parcel, own);
    std::vector<T> all;
    for (const std::string& received : ranks.gather(parcel)) {
        std::string_view bytes = received;
        std::vector<T> values;
        unpack(bytes, values);
        all.insert(all.end(), values.begin(), values.end());
    }
    return all;
}

}  // namespace wavemd::cli
