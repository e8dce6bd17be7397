#pragma once

namespace wavemd::comm {

/// Which rank runs which members of -multidir. Each gets a block, so that most neighbours share a rank.
struct Placement {
    int members = 0;
    int ranks = 1;

    int firstOn(int rank) const { return (rank * members + ranks - 1) / ranks; }
};

}  // namespace wavemd::comm
