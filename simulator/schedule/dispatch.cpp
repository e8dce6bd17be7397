#include "schedule/dispatch.hpp"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <numeric>

namespace simulator {
namespace {

constexpr std::size_t residentWaves = 8;                            // and at least two blocks
constexpr std::uint64_t mostInstructions = std::uint64_t{1} << 24;  // of one wave

/// A wave has 128 KiB of registers, so those that have ended serve again.
std::vector<std::unique_ptr<Wave>>& spareWaves() {
    static std::vector<std::unique_ptr<Wave>> waves;
    return waves;
}

bool hasEffect(const Instruction& instruction, const Wave& wave) {
    return wave.exec() != 0 || instruction.meaning.unit < Unit::vector;
}

bool isRunning(const std::unique_ptr<Wave>& wave) { return wave->state == Wave::State::running; }

}  // namespace

Dispatch::Dispatch(std::unique_ptr<Launch> launch, std::FILE* log) : launch_(std::move(launch)), log_(log) {}

void Dispatch::begin(Random& random) {
    waiting_.resize(launch_->blockCount());
    std::iota(waiting_.begin(), waiting_.end(), 0);
    std::ranges::shuffle(waiting_, random);
    const std::size_t blocks = std::max<std::size_t>(2, residentWaves / launch_->wavesPerBlock());
    while (resident_.size() < blocks && !waiting_.empty())
        startBlock(*resident_.emplace_back(std::make_unique<Block>()));
}

void Dispatch::startBlock(Block& block) {
    block.index = waiting_.back();
    waiting_.pop_back();
    block.local.reset(launch_->localBytes());
    for (std::size_t i = 0; i < launch_->wavesPerBlock(); ++i) {
        if (spareWaves().empty()) spareWaves().push_back(std::make_unique<Wave>());
        Wave& wave = *block.waves.emplace_back(std::move(spareWaves().back()));
        spareWaves().pop_back();
        launch_->start(wave, block.index, i);
        wave.local = &block.local;
        wave.counts = &counts_;
        wave.countsTransactions = log_ != nullptr;
    }
}

void Dispatch::run(Block& block, Wave& wave, std::uint64_t instructions) {
    CodeObject& code = *launch_->kernel().code;
    Address address = wave.next;
    try {
        for (; instructions > 0 && wave.state == Wave::State::running; --instructions) {
            address = wave.next;
            Instruction& instruction = code.instructionAt(address);
            for (const int number : instruction.registers) wave.scoreboard.requireReady(number);
            if (!instruction.reached && hasEffect(instruction, wave)) {
                instruction.reached = true;
                firstReached_.push_back(code.addressInFile(address));
            }
            ++counts_.instructions[static_cast<std::size_t>(instruction.meaning.unit)];
            ++wave.executed;
            wave.next += instruction.bytes;
            instruction.meaning.execute(wave);
        }
        if (wave.executed > mostInstructions) {
            fail("the wave does not end{}",
                 std::ranges::all_of(block.waves, isRunning) ? "" : ", so a barrier cannot complete");
        }
    } catch (const Fault& fault) {
        stop(block, address, fault.what());
    }
}

/// As on a card, waves that have ended no longer count. A card would also let waves meet at different barriers.
void Dispatch::releaseBarrier(const Block& block) const {
    const CodeObject& code = *launch_->kernel().code;
    const Address barrier = block.waves.front()->next - sizeof(Word);
    for (const std::unique_ptr<Wave>& wave : block.waves) {
        if (const Address own = wave->next - sizeof(Word); own != barrier) {
            stop(block, barrier,
                 fmt::format("the barrier cannot complete: another wave waits at {:#x}", code.addressInFile(own)));
        }
        wave->state = Wave::State::running;
    }
}

bool Dispatch::advance(Random& random) {
    if (resident_.empty()) begin(random);
    const auto slot = resident_.begin() + static_cast<std::ptrdiff_t>(random() % resident_.size());
    Block& block = **slot;
    std::size_t chosen = random() % block.waves.size();
    while (!isRunning(block.waves[chosen])) chosen = (chosen + 1) % block.waves.size();
    constexpr int scales = 12;  // turns of 1 to 2048 instructions
    run(block, *block.waves[chosen], std::uint64_t{1} << random() % scales);

    if (block.waves[chosen]->state == Wave::State::ended) {
        spareWaves().push_back(std::move(block.waves[chosen]));
        block.waves.erase(block.waves.begin() + static_cast<std::ptrdiff_t>(chosen));
    }
    if (!block.waves.empty()) {
        if (std::ranges::none_of(block.waves, isRunning)) releaseBarrier(block);
    } else if (!waiting_.empty()) {
        startBlock(block);
    } else {
        resident_.erase(slot);
    }
    if (resident_.empty() && log_ != nullptr) writeLog();
    return !resident_.empty();
}

/// One line of JSON, written at once, since several processes may share the log and may be killed.
void Dispatch::writeLog() const {
    std::string classes;
    for (std::size_t i = 0; i < unitNames.size(); ++i) {
        classes += fmt::format(R"({}"{}": {})", i > 0 ? ", " : "", unitNames[i], counts_.instructions[i]);
    }
    const Counts& c = counts_;
    const std::string line = fmt::format(
        R"({{"version": 1, "kernel": "{}", "waves": {}, "instructions": {{{}}}, "bytes_read": {}, "bytes_written": {}, )"
        R"("lds_bytes": {}, "scratch_bytes": {}, "transactions": {}, "atomics": {}, "atomic_transactions": {}, )"
        R"("lds_atomics": {}, "compare_and_swaps": {}, "early_waits": {}, "first_reached": [{}]}})"
        "\n",
        launch_->kernel().symbol, launch_->blockCount() * launch_->wavesPerBlock(), classes, c.bytesRead,
        c.bytesWritten, c.localBytes, c.scratchBytes, c.transactions, c.atomics, c.atomicTransactions, c.localAtomics,
        c.compareAndSwaps, c.earlyWaits, fmt::join(firstReached_, ", "));
    std::fputs(line.c_str(), log_);
}

void Dispatch::stop(const Block& block, Address address, const std::string& reason) const {
    const Kernel& kernel = launch_->kernel();
    fail("{}\n  kernel       {}\n  block        {}\n  address      {:#x}\n  instruction  {}", reason,
         llvm::demangle(kernel.symbol), block.index, kernel.code->addressInFile(address), kernel.code->textAt(address));
}

}  // namespace simulator
