#include "gpu/replay.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace wavemd::gpu {
namespace {

template <class... Values>
void appendBytes(std::string& to, const Values&... values) {
    (to.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);  // NOLINT(bugprone-sizeof-expression)
}

}  // namespace

Replay::Replay(Stream& origin, int rounds)
    : origin_(&origin), makesGraphs_(tuningOf(origin.device()).graphs), firstRounds_(rounds), roundsPerGraph_(rounds) {}

Replay::~Replay() {
    for (Stream* stream : held_) stream->heldBy_ = nullptr;
}

void Replay::run(const std::function<void()>& enqueue) {
    Runtime& runtime = origin_->device().runtime();
    // Even without graphs, a convoy merges a known sequence only once.
    if (runtime.hook || !(makesGraphs() || origin_->isInConvoy())) return enqueue();
    hold(*origin_);
    runtime.replay = this;
    try {
        enqueue();
    } catch (...) {
        runtime.replay = nullptr;
        throw;
    }
    runtime.replay = nullptr;
    endRound();
    // A stream that is still forked is mostly joined in the next round.
    if (++rounds_ < roundsPerGraph_ || (rounds_ == roundsPerGraph_ && !graphs_.contains(sequence_) && !forksAndJoins()))
        return;
    send();
    if (origin_->isInConvoy()) return;  // its steps are long
    // Each graph leaves a gap on the device, and the time that it runs for lets the host note a longer one.
    constexpr int growth = 3, mostGrowth = 6;
    roundsPerGraph_ = std::min(roundsPerGraph_ * growth, firstRounds_ * mostGrowth);
}

Queue* Replay::hold(Stream& stream) {
    if (stream.heldBy_ != this) {
        if (stream.heldBy_ != nullptr) stream.heldBy_->release();
        if (graphsAhead_) origin_->queue_->waitFor(*stream.queue_);
        stream.heldBy_ = this;
        held_.push_back(&stream);
    }
    return stream.queue_.get();
}

void Replay::noteLaunch(Stream& stream, const Launch& launch) {
    Queue* queue = hold(stream);
    appendBytes(signature_, queue, launch.kernel, launch.extent, launch.safeBuild);
    constexpr std::size_t alignment = alignof(std::max_align_t);
    signature_.resize((signature_.size() + alignment - 1) / alignment * alignment);
    operations_.push_back({queue, nullptr, launch, signature_.size()});
    signature_.append(static_cast<const char*>(launch.arguments), launch.kernel->argumentBytes);
}

void Replay::noteWait(Stream& stream, Stream& other) {
    operations_.push_back({hold(stream), hold(other), {}, 0});
    appendBytes(signature_, operations_.back().queue, operations_.back().awaited);
}

void Replay::release() {
    send();
    for (Stream* stream : held_) {
        if (graphsAhead_ && stream != origin_) stream->queue_->waitFor(*origin_->queue_);
        stream->heldBy_ = nullptr;
    }
    held_.clear();
    roundsPerGraph_ = firstRounds_;
    graphsAhead_ = false;
}

void Replay::endRound() {
    if (operations_.empty()) return;
    sequence_.push_back(&*knownRounds_.try_emplace(signature_, operations_).first);
    operations_.clear();
    signature_.clear();
}

void Replay::send() {
    endRound();
    if (Graph* graph = sequence_.empty() ? nullptr : graphOfSequence()) {
        // A graph runs on the origin alone, so it has to be put in order with the other streams' own work.
        for (Stream* stream : held_) {
            if (!graphsAhead_ && stream != origin_) origin_->queue_->waitFor(*stream->queue_);
        }
        graphsAhead_ = true;
        graph->launch();
        replayedRounds_ += rounds_;
        ++origin_->device().runtime().graphLaunches;
    } else if (!sequence_.empty()) {
        for (Stream* stream : held_) {
            if (graphsAhead_ && stream != origin_) stream->queue_->waitFor(*origin_->queue_);
        }
        graphsAhead_ = false;
        sendAsItIs(sequence_);
    }
    sequence_.clear();
    rounds_ = 0;
    constexpr std::size_t mostKept = 128;
    if (std::max(graphs_.size(), knownRounds_.size()) <= mostKept) return;
    graphs_.clear();
    knownRounds_.clear();
}

void Replay::sendAsItIs(const Sequence& sequence) {
    for (const Rounds::value_type* round : sequence) {
        for (const Operation& operation : round->second) {
            if (operation.awaited != nullptr) {
                operation.queue->waitFor(*operation.awaited);
            } else {
                Launch launch = operation.launch;
                launch.arguments = round->first.data() + operation.argumentsAt;
                operation.queue->launch(launch);
            }
        }
    }
}

Graph* Replay::graphOfSequence() {
    const auto known = graphs_.find(sequence_);
    if (known == graphs_.end()) {
        if (forksAndJoins()) graphs_.emplace(sequence_, nullptr);
        return nullptr;
    }
    if (!known->second) known->second = origin_->queue_->capture([&sequence = known->first] { sendAsItIs(sequence); });
    return known->second.get();
}

/// Whether every other stream starts by waiting for the origin's work, and the origin waits for it in the end.
bool Replay::forksAndJoins() const {
    Queue* origin = origin_->queue_.get();
    std::set<Queue*> forked{origin};
    std::set<Queue*> open;
    for (const Rounds::value_type* round : sequence_) {
        for (const Operation& operation : round->second) {
            if (!forked.contains(operation.awaited != nullptr ? operation.awaited : operation.queue)) return false;
            forked.insert(operation.queue);
            if (operation.queue == origin) {
                open.erase(operation.awaited);
            } else {
                open.insert(operation.queue);
            }
        }
    }
    return open.empty();
}

}  // namespace wavemd::gpu
