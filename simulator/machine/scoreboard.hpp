#pragma once

#include <array>
#include <cstdint>

#include "machine/registers.hpp"

namespace simulator {

/// The memory operations of a wave that no s_waitcnt has yet shown to be complete, and the registers that they will
/// write.
class Scoreboard {
public:
    /// vmcnt counts the first. lgkmcnt counts the other two, of which only those of the LDS complete in order.
    enum Path : std::uint8_t { vectorMemory, local, scalarMemory, nowhere };

    struct Operation {
        Registers results;
        bool usesLocal;
        std::uint64_t issuedAt;  // by the wave's count of instructions
    };

    /// For a wave with this many vector registers.
    void reset(int vectorRegisters);

    void requireReady(int number) const {
        if (awaited_[number] != 0) refuse(number);
    }

    void issue(Path path, const Operation& operation);
    /// Completes all but the latest `left`. Gives the time at which the last of those was issued, or 0.
    std::uint64_t complete(Path path, unsigned left);
    bool isUsingLocal() const { return localAccesses_ > 0; }

private:
    static constexpr unsigned depth = 64;  // a wave stalls when a counter is full

    struct Queue {
        std::array<Operation, depth> operations;
        unsigned issued, completed;
    };

    [[noreturn]] void refuse(int number) const;

    std::array<Queue, nowhere> queues_;
    std::array<std::uint8_t, reg::count> awaited_;
    std::array<Path, reg::count> awaitedFrom_;
    int localAccesses_ = 0;
};

}  // namespace simulator
