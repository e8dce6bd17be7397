#include "gpu/host/emulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace wavemd::gpu {
namespace {

std::string nameOf(SourceLine where) {
    const std::string_view path = where.file;
    return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), where.line);
}

/// Shared memory, which holds no useful value when a block starts.
class SharedMemory {
public:
    explicit SharedMemory(std::size_t bytes) : lines_((bytes + sizeof(Line) - 1) / sizeof(Line)) {}

    void* poisoned() {
        constexpr std::uint32_t poison = 0x7FF7A5A5;  // NaN as a float and as a double, and far too large an index
        Line line{};
        line.words.fill(poison);
        std::fill(lines_.begin(), lines_.end(), line);
        return lines_.data();
    }

private:
    struct alignas(32) Line {
        std::array<std::uint32_t, 8> words;
    };
    std::vector<Line> lines_;
};

}  // namespace

namespace detail {

void meetWave(Emulator& emulator, SourceLine where, CombineLanes combine) {
    emulator.arrive(Emulator::Stop::waveOperation, where, combine);
}

void meetBlock(Emulator& emulator, SourceLine where) { emulator.arrive(Emulator::Stop::blockBarrier, where, nullptr); }

void reportNotUniform(SourceLine where) {
    throw Error(fmt::format("the value given to uniform() at {} differs between lanes", nameOf(where)));
}

}  // namespace detail

std::string Emulator::Meeting::describe() const {
    if (stop == Stop::end) return "has returned";
    return fmt::format("waits at the {} at {}", stop == Stop::blockBarrier ? "barrier" : "wave operation",
                       nameOf(where));
}

Emulator::Emulator(int waveSize, std::uint64_t shuffleSeed) : shuffles_(shuffleSeed != 0), random_(shuffleSeed) {
    block_.emulator = this;
    block_.exchange = exchanges_[0].data();
    block_.waveSize = waveSize;
}

std::vector<int> Emulator::orderOf(int count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (shuffles_) std::shuffle(order.begin(), order.end(), random_);
    return order;
}

void Emulator::run(const Launch& launch) {
    if (launch.kernel->runThread == nullptr) {
        runItems(launch);
        return;
    }
    SharedMemory shared(launch.kernel->sharedBytes);
    SharedMemory dynamicShared(launch.extent.dynamicSharedBytes);
    launch_ = &launch;
    block_.extent = launch.extent;
    block_.count = launch.blocks;
    block_.size = launch.kernel->blockSize;
    for (const int block : orderOf(launch.blocks)) {
        block_.index = block;
        block_.shared = shared.poisoned();
        block_.dynamicShared = dynamicShared.poisoned();
        runBlock();
    }
}

void Emulator::runItems(const Launch& launch) {
    if (!shuffles_) {
        launch.kernel->runItems(launch.arguments, 0, launch.extent.items);
        return;
    }
    for (const int item : orderOf(launch.extent.items)) launch.kernel->runItems(launch.arguments, item, item + 1);
}

void Emulator::runBlock() {
    fibers_.reset(block_.size, &laneMain, this);
    laneOrder_ = orderOf(block_.waveSize);
    std::vector<int> running = orderOf(block_.size / block_.waveSize);
    while (!running.empty()) {
        std::optional<Meeting> barrier;
        std::size_t waiting = 0;
        for (const int wave : running) {
            const Meeting reached = runWave(wave);
            if (reached.stop == Stop::end) continue;
            if (barrier && *barrier != reached) {
                throw Error(fmt::format("in block {}, wave {} {}, while wave {} {}", block_.index, running[0],
                                        barrier->describe(), wave, reached.describe()));
            }
            barrier = reached;
            running[waiting++] = wave;
        }
        running.resize(waiting);
        if (shuffles_) std::shuffle(running.begin(), running.end(), random_);
    }
}

Emulator::Meeting Emulator::runWave(int wave) {
    firstOfWave_ = wave * block_.waveSize;
    turn_ = 0;
    fibers_.switchTo(threadAt(0));
    if (!problem_.empty()) throw Error(fmt::format("in block {}, {}", block_.index, std::exchange(problem_, {})));
    return meeting_;
}

void Emulator::laneMain(void* emulator) {
    auto& self = *static_cast<Emulator*>(emulator);
    const HostThread thread{&self.block_, self.threadAt(self.turn_)};
    try {
        self.launch_->kernel->runThread(thread, self.launch_->arguments);
    } catch (const std::exception& error) {
        self.problem_ = fmt::format("thread {}: {}", thread.inBlock, error.what());
    }
    if (!self.problem_.empty()) self.fibers_.switchTo(FiberPool::caller);
    self.arrive(Stop::end, {}, nullptr);
}

void Emulator::arrive(Stop stop, SourceLine where, detail::CombineLanes combine) {
    const Meeting mine{stop, where};
    if (turn_ == 0) {
        meeting_ = mine;
    } else if (mine != meeting_) [[unlikely]] {
        failDiverged(mine);
    }
    if (++turn_ == block_.waveSize) {
        if (stop != Stop::waveOperation) {
            fibers_.switchTo(FiberPool::caller);
            return;
        }
        if (combine != nullptr) combine(block_.exchange, block_.waveSize);
        block_.exchange = exchanges_[block_.exchange == exchanges_[0].data() ? 1 : 0].data();
        turn_ = 0;
    }
    fibers_.switchTo(threadAt(turn_));
}

void Emulator::failDiverged(const Meeting& mine) {
    problem_ = fmt::format("thread {} {}, while thread {} of the same wave {}", threadAt(0), meeting_.describe(),
                           threadAt(turn_), mine.describe());
    fibers_.switchTo(FiberPool::caller);
}

}  // namespace wavemd::gpu
