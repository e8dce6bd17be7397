#include "split/tracer.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "gpu/runtime.hpp"

namespace wavemd::benchmarks {
namespace {

double secondsOfExchange(const comm::Ranks& ranks, std::size_t bytes) {
    constexpr int repeats = 200;
    std::vector<char> out(bytes, 1);
    std::vector<char> in(bytes, 0);
    const int partner = ranks.index() ^ 1;
    Stopwatch watch;
    for (int repeat = -repeats / 10; repeat < repeats && partner < ranks.count(); ++repeat) {
        if (repeat == 0) watch = {};
        ranks.startMessages({{{partner, out.data(), bytes}}}, {{{partner, in.data(), bytes}}});
        ranks.finishMessages();
    }
    return watch.wallSeconds() / repeats;
}

}  // namespace

Tracer::Tracer(comm::Ranks& ranks, const comm::Ranks& others, gpu::Device& device, const std::string& lockPath)
    : ranks_(ranks), others_(others), stream_(device), scratch_(device, 1), lock_(open(lockPath.c_str(), O_RDONLY)) {
    ranks_.watchRounds([this](const comm::Round& round, const std::function<void()>& meet) { watch(round, meet); });
}

Tracer::~Tracer() {
    ranks_.watchRounds({});
    close(lock_);
}

void Tracer::watch(const comm::Round& round, const std::function<void()>& meet) {
    if (inRound_) {
        if (round.kind == comm::Round::Kind::sum) trace_.back().kind = round.kind;
        return meet();
    }
    Phase& phase = trace_.emplace_back(Phase{round.kind, round.isAside, turn_.wallSeconds()});
    stream_.device().runtime().synchronize();
    phase.asideSeconds = turn_.wallSeconds() - phase.seconds;
    const std::size_t bytes = stream_.device().runtime().bytesInUse();
    phase.resizedBuffers = bytes != std::exchange(bytesInUse_, bytes);
    flock(lock_, LOCK_UN);
    for (const comm::Packet& packet : round.sends) {
        if (packet.size > 0) phase.messages.push_back({packet.rank, packet.size});
    }
    // Ranks sleep in a gather, and would spin in the round.
    others_.gather("");
    inRound_ = true;
    meet();
    inRound_ = false;
    others_.gather("");
    flock(lock_, LOCK_EX);
    gpu::clear(stream_, scratch_.span());  // a shared GPU changes to this process before the time runs
    stream_.synchronize();
    turn_ = {};
}

Links measureLinks(const comm::Ranks& ranks) {
    constexpr std::size_t longMessage = 1 << 20;
    const double latency = secondsOfExchange(ranks, 8);
    const double speed = longMessage / (secondsOfExchange(ranks, longMessage) - latency);
    return {latency, speed, speed, ranks.count(), false};
}

}  // namespace wavemd::benchmarks
