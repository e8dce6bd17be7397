#include "machine/scoreboard.hpp"

#include <algorithm>

namespace simulator {

void Scoreboard::reset(int vectorRegisters) {
    for (Queue& queue : queues_) queue.issued = queue.completed = 0;
    localAccesses_ = 0;
    awaited_.fill(0);
    awaitedFrom_.fill(nowhere);
    // A register that the wave does not have is never ready.
    const int firstMissing = std::min(reg::firstVector + vectorRegisters, reg::firstAccumulator);
    std::fill(&awaited_[firstMissing], &awaited_[reg::firstAccumulator], 1);
}

void Scoreboard::issue(Path path, const Operation& operation) {
    complete(path, depth - 1);
    for (int i = 0; i < operation.results.count; ++i) {
        const int number = operation.results.first + i;
        if (awaitedFrom_[number] != path || path == scalarMemory) requireReady(number);
        ++awaited_[number];
        awaitedFrom_[number] = path;
    }
    localAccesses_ += operation.usesLocal ? 1 : 0;
    queues_[path].operations[queues_[path].issued++ % depth] = operation;
}

std::uint64_t Scoreboard::complete(Path path, unsigned left) {
    std::uint64_t issuedAt = 0;
    for (Queue& queue = queues_[path]; queue.issued - queue.completed > left;) {
        const Operation& operation = queue.operations[queue.completed++ % depth];
        for (int i = 0; i < operation.results.count; ++i) --awaited_[operation.results.first + i];
        localAccesses_ -= operation.usesLocal ? 1 : 0;
        issuedAt = operation.issuedAt;
    }
    return issuedAt;
}

void Scoreboard::refuse(int number) const {
    if (awaitedFrom_[number] == nowhere) fail("{} lies beyond the kernel's registers", reg::name(number));
    fail("{} is used before an s_waitcnt {} for its load", reg::name(number),
         awaitedFrom_[number] == vectorMemory ? "vmcnt" : "lgkmcnt");
}

}  // namespace simulator
