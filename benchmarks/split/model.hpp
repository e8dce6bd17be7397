#pragma once

#include <cstddef>
#include <vector>

#include "comm/ranks.hpp"

// The time of a split run on machines that are not at hand.
namespace wavemd::benchmarks {

struct Message {
    int to;
    std::size_t bytes;
};

/// What one rank did up to a round, and sent in it.
struct Phase {
    comm::Round::Kind kind;
    bool isAside;
    double seconds;       // until it was ready for the round
    double asideSeconds;  // for which other streams of its device then worked on
    std::vector<Message> messages;
    bool resizedBuffers = false;

    double allSeconds() const { return seconds + asideSeconds; }
};
using Trace = std::vector<Phase>;

/// The commonest kind of step. Each ends in the broadcast that orders the next.
struct PlainSteps {
    std::size_t rounds;
    std::vector<std::size_t> starts;
};
PlainSteps plainStepsOf(const Trace& trace);

/// Gives the plain steps their median times, since the waiting ranks interrupt the one whose turn it is.
void takeMedians(Trace& trace);
void addPlainSteps(Trace& trace, int count);
/// Buffers are resized a few times in a run, not at each search. Such phases get the time of the slowest rank whose
/// buffers stayed. Returns how many there were.
int leaveOutResizing(std::vector<Trace>& traces);

struct Links {
    double secondsPerMessage;
    double bytesPerSecondInNode, bytesPerSecondBetweenNodes;  // of each device, and each way
    int ranksPerNode;
    bool messagesOverlap;  // those of one round; otherwise a rank's go one after another
};

/// The seconds that the ranks of these traces would take.
double modelledSeconds(const std::vector<Trace>& traces, const Links& links);

}  // namespace wavemd::benchmarks
