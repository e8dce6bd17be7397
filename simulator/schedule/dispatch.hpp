#pragma once

#include <cstdio>
#include <random>

#include "loader/launch.hpp"

namespace simulator {

using Random = std::mt19937_64;

/// Runs the waves of one launch. A few blocks are resident at a time, and the order of blocks and waves is random.
class Dispatch {
public:
    /// If there is a log, the launch appends its counts to it.
    Dispatch(std::unique_ptr<Launch> launch, std::FILE* log);

    /// Runs one wave for a while. False if the launch is complete. A Fault names the kernel and the instruction.
    bool advance(Random& random);

private:
    struct Block {
        std::size_t index;
        ShadowedMemory local;
        std::vector<std::unique_ptr<Wave>> waves;  // those that have not ended
    };

    void begin(Random& random);
    void startBlock(Block& block);
    void run(Block& block, Wave& wave, std::uint64_t instructions);
    void releaseBarrier(const Block& block) const;
    void writeLog() const;
    [[noreturn]] void stop(const Block& block, Address address, const std::string& reason) const;

    std::unique_ptr<Launch> launch_;
    std::FILE* log_;
    std::vector<std::size_t> waiting_;  // blocks
    std::vector<std::unique_ptr<Block>> resident_;
    Counts counts_;
    std::vector<Address> firstReached_;  // by this process
};

}  // namespace simulator
