#include "split/model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace wavemd::benchmarks {
namespace {

/// A rank's traffic one way.
struct Load {
    int messages = 0;
    double secondsOfBytes = 0;

    double seconds(const Links& links) const {
        return secondsOfBytes + links.secondsPerMessage * (links.messagesOverlap ? std::min(messages, 1) : messages);
    }
};

/// Messages start when the last of a rank's partners is ready, and end when the busiest link of the two has carried
/// all.
std::vector<double> endsOfMessages(const std::vector<Trace>& traces, std::size_t round,
                                   const std::vector<double>& ready, const Links& links) {
    std::vector<Load> out(traces.size());
    std::vector<Load> in(traces.size());
    std::vector<double> start = ready;
    const auto forEachMessage = [&](const auto& visit) {
        for (int from = 0; from < std::ssize(traces); ++from) {
            for (const Message& message : traces[from][round].messages) visit(from, message);
        }
    };
    forEachMessage([&](int from, const Message& message) {
        const bool inNode = from / links.ranksPerNode == message.to / links.ranksPerNode;
        const double speed = inNode ? links.bytesPerSecondInNode : links.bytesPerSecondBetweenNodes;
        for (Load* load : {&out[from], &in[message.to]})
            *load = {load->messages + 1, load->secondsOfBytes + static_cast<double>(message.bytes) / speed};
        start[from] = std::max(start[from], ready[message.to]);
        start[message.to] = std::max(start[message.to], ready[from]);
    });
    std::vector<double> ends = start;
    forEachMessage([&](int from, const Message& message) {
        const double seconds = std::max(out[from].seconds(links), in[message.to].seconds(links));
        for (const int rank : {from, message.to}) ends[rank] = std::max(ends[rank], start[rank] + seconds);
    });
    return ends;
}

}  // namespace

PlainSteps plainStepsOf(const Trace& trace) {
    std::map<std::size_t, std::vector<std::size_t>> startsByLength;
    for (std::size_t round = 0, start = 0; round < trace.size(); ++round) {
        if (trace[round].kind != comm::Round::Kind::broadcast) continue;
        startsByLength[round + 1 - start].push_back(start);
        start = round + 1;
    }
    const auto& [rounds, starts] =
        *std::ranges::max_element(startsByLength, {}, [](const auto& each) { return each.second.size(); });
    return {rounds, starts};
}

void takeMedians(Trace& trace) {
    const PlainSteps plain = plainStepsOf(trace);
    for (std::size_t place = 0; place < plain.rounds; ++place) {
        for (double Phase::* time : {&Phase::seconds, &Phase::asideSeconds}) {
            std::vector<double> times(plain.starts.size());
            std::ranges::transform(plain.starts, times.begin(),
                                   [&](std::size_t start) { return trace[start + place].*time; });
            std::ranges::sort(times);
            for (const std::size_t start : plain.starts) trace[start + place].*time = times[times.size() / 2];
        }
    }
}

void addPlainSteps(Trace& trace, int count) {
    const PlainSteps plain = plainStepsOf(trace);
    const auto first = static_cast<std::ptrdiff_t>(plain.starts[0]);
    const Trace step(trace.begin() + first, trace.begin() + first + static_cast<std::ptrdiff_t>(plain.rounds));
    for (; count > 0; --count) trace.insert(trace.begin() + first, step.begin(), step.end());
}

int leaveOutResizing(std::vector<Trace>& traces) {
    int count = 0;
    for (std::size_t round = 0; round < traces[0].size(); ++round) {
        const auto steadySeconds = [&](const Trace& each) {
            return each[round].resizedBuffers ? 0 : each[round].seconds;
        };
        const double slowest = steadySeconds(*std::ranges::max_element(traces, {}, steadySeconds));
        for (Trace& trace : traces) {
            if (slowest == 0 || !trace[round].resizedBuffers) continue;
            trace[round].seconds = slowest;
            ++count;
        }
    }
    return count;
}

// The pairs go on only while a rank waits for the mesh's messages, and what is left of them comes before the next
// round.
double modelledSeconds(const std::vector<Trace>& traces, const Links& links) {
    const double ofTree = links.secondsPerMessage * std::ceil(std::log2(traces.size()));
    std::vector<double> clocks(traces.size());
    std::vector<double> backlogs(traces.size());
    for (std::size_t round = 0; round < traces[0].size(); ++round) {
        for (std::size_t rank = 0; rank < traces.size(); ++rank) {
            const Phase& phase = traces[rank].at(round);
            backlogs[rank] += phase.asideSeconds;
            clocks[rank] += phase.seconds + (phase.isAside ? 0 : std::exchange(backlogs[rank], 0));
        }
        std::vector<double> ends = endsOfMessages(traces, round, clocks, links);
        const comm::Round::Kind kind = traces[0][round].kind;
        const double ofAll = std::ranges::max(clocks) + ofTree;
        for (std::size_t rank = 0; rank < traces.size(); ++rank) {
            if (kind == comm::Round::Kind::sum) ends[rank] = std::max(ends[rank], ofAll);
            if (kind == comm::Round::Kind::broadcast && rank > 0) ends[rank] = std::max(ends[rank], clocks[0] + ofTree);
            backlogs[rank] = std::max(0., backlogs[rank] - (ends[rank] - clocks[rank]));
        }
        clocks = ends;
    }
    return std::ranges::max(clocks);
}

}  // namespace wavemd::benchmarks
