#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "gpu/host/fiber.hpp"
#include "gpu/host/thread.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::gpu {

/// Runs kernels on one host thread. Each lane is a fiber that runs until its next wave operation, and each wave runs
/// until its next block barrier, so a missing barrier of either kind changes the result.
class Emulator {
public:
    /// With a seed other than 0, blocks, waves, lanes and items run in a random order.
    Emulator(int waveSize, std::uint64_t shuffleSeed);

    /// Throws an Error if the kernel breaks a rule.
    void run(const Launch& launch);

    enum class Stop : std::uint8_t { waveOperation, blockBarrier, end };
    /// Suspends the calling lane until its wave or block may go on.
    void arrive(Stop stop, SourceLine where, detail::CombineLanes combine);

private:
    struct Meeting {
        Stop stop;
        SourceLine where;

        bool operator==(const Meeting& other) const { return stop == other.stop && where.line == other.where.line; }
        std::string describe() const;
    };

    static void laneMain(void* emulator);
    std::vector<int> orderOf(int count);
    void runItems(const Launch& launch);
    void runBlock();
    Meeting runWave(int wave);
    void failDiverged(const Meeting& mine);
    int threadAt(int turn) const { return firstOfWave_ + laneOrder_[turn]; }

    bool shuffles_;
    std::mt19937_64 random_;
    FiberPool fibers_;
    std::array<std::array<LaneValue, 64>, 2> exchanges_{};  // one is still read while the other is written

    const Launch* launch_{};
    HostBlock block_{};
    std::vector<int> laneOrder_;
    int firstOfWave_{};
    int turn_{};  // how many lanes of the running wave have arrived at meeting_
    Meeting meeting_{};
    std::string problem_;
};

}  // namespace wavemd::gpu
