#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu/runtime.hpp"

namespace wavemd::gpu {

/// Turns work that repeats into graphs, which cost the host one call and leave shorter gaps between kernels.
///
/// Launches and waits between streams are noted and held back. A sequence that equals an earlier one, to the last
/// byte of its arguments, goes out as that one's graph, and any other goes out as it is. So a replay never changes
/// what runs. Any other use of the streams first sends what is held back.
class Replay {
public:
    /// `origin` is the stream that the work forks from and joins. A graph covers about `rounds` calls of run(), and
    /// more if it directly follows another. The replay must not outlive any stream that it has seen.
    Replay(Stream& origin, int rounds);
    Replay(const Replay&) = delete;
    Replay& operator=(const Replay&) = delete;
    ~Replay();

    void run(const std::function<void()>& enqueue);
    /// The calls of run() that have gone out in graphs.
    std::int64_t replayedRounds() const { return replayedRounds_; }
    bool makesGraphs() const { return makesGraphs_; }

    // For launches and streams.
    void noteLaunch(Stream& stream, const Launch& launch);
    void noteWait(Stream& stream, Stream& other);
    /// Sends what is held back, and lets go of the streams.
    void release();

private:
    struct Operation {
        Queue* queue;
        Queue* awaited;  // null for a launch
        Launch launch;
        std::size_t argumentsAt;  // in the signature of its round
    };
    /// Each distinct call of run() is kept once, by its signature, so that the notes stay in the cache.
    using Rounds = std::map<std::string, std::vector<Operation>>;
    using Sequence = std::vector<const Rounds::value_type*>;

    Queue* hold(Stream& stream);
    void endRound();
    void send();
    static void sendAsItIs(const Sequence& sequence);
    Graph* graphOfSequence();
    bool forksAndJoins() const;

    Stream* origin_;
    bool makesGraphs_;
    int firstRounds_, roundsPerGraph_;
    int rounds_ = 0;
    std::int64_t replayedRounds_ = 0;
    std::vector<Operation> operations_;  // of the present round
    std::string signature_;
    Rounds knownRounds_;
    Sequence sequence_;
    std::map<Sequence, std::unique_ptr<Graph>> graphs_;  // null for a sequence that has come only once
    std::vector<Stream*> held_;
    bool graphsAhead_ = false;  // the origin holds graphs that the other streams have not waited for
};

}  // namespace wavemd::gpu
