#include <fmt/core.h>

#include <optional>
#include <thread>

#include "base/parcel.hpp"
#include "bench/bench_run.hpp"
#include "gpu/runtime.hpp"
#include "io/tpr.hpp"
#include "md/domain/crew.hpp"
#include "md/model/tiling.hpp"
#include "split/tracer.hpp"

namespace wavemd::benchmarks {
namespace {

struct RankResult {
    Trace trace;
    std::size_t deviceBytes = 0;
};

/// Turns are slow, so the plain steps beyond these are taken to be like the others.
constexpr int mostTracedSteps = 10;

/// Times the steps from one search to the next.
void timeAsItIs(comm::Ranks& ranks, bench::BenchRun& run, int steps) {
    run.run(steps);
    Trace trace;
    const Stopwatch clock;
    double lastEnd = 0;
    bool inRound = false;
    ranks.watchRounds([&](const comm::Round& round, const std::function<void()>& meet) {
        if (std::exchange(inRound, true)) return meet();
        const double start = clock.wallSeconds();
        meet();
        const double before = start - std::exchange(lastEnd, clock.wallSeconds());
        trace.push_back({round.kind, round.isAside, before, lastEnd - start});
        inRound = false;
    });
    const double seconds = run.run(steps);
    ranks.watchRounds({});
    fmt::print("Measured, with the ranks as they share this machine: {:.1f} us a step\n", 1e6 * seconds / steps);
    if (trace.empty()) return;
    takeMedians(trace);
    const PlainSteps plain = plainStepsOf(trace);
    fmt::print("Rank 0 before each round of a plain step, and in it, in us:");
    for (const Phase& phase : std::span(trace).subspan(plain.starts[0], plain.rounds))
        fmt::print("  {:.0f}+{:.0f}", 1e6 * phase.seconds, 1e6 * phase.asideSeconds);
    fmt::print("\n");
}

void printPlainStep(const std::vector<Trace>& traces, const PlainSteps& plain) {
    fmt::print("Before each round of a plain step, in us (the mean rank / the slowest):");
    for (std::size_t round = plain.starts[0]; round < plain.starts[0] + plain.rounds; ++round) {
        double sum = 0, slowest = 0;
        for (const Trace& trace : traces) {
            sum += trace[round].allSeconds();
            slowest = std::max(slowest, trace[round].allSeconds());
        }
        fmt::print("  {:.0f}/{:.0f}", 1e6 * sum / static_cast<double>(traces.size()), 1e6 * slowest);
    }
    fmt::print("\n");
}

void printModel(const std::vector<std::string>& parcels, int steps, const Links& ofMachine) {
    std::vector<Trace> traces;
    double mostMemory = 0;
    for (const std::string& parcel : parcels) {
        RankResult own;
        unpack(parcel, own);
        own.trace.erase(own.trace.begin());  // the ranks had not yet taken turns
        takeMedians(own.trace);
        addPlainSteps(own.trace, steps - mostTracedSteps);
        mostMemory = std::max(mostMemory, static_cast<double>(own.deviceBytes));
        traces.push_back(std::move(own.trace));
    }
    fmt::print("Left out: {} times that a rank resized its buffers\n", leaveOutResizing(traces));
    double mostWork = 0, allWork = 0, mostMessages = 0, mostBytes = 0, longestPhase = 0;
    for (const Trace& trace : traces) {
        double work = 0, messages = 0, bytes = 0;
        for (const Phase& phase : trace) {
            longestPhase = std::max(longestPhase, phase.allSeconds());
            work += phase.allSeconds();
            messages += static_cast<double>(phase.messages.size());
            for (const Message& message : phase.messages) bytes += static_cast<double>(message.bytes);
        }
        allWork += work;
        mostWork = std::max(mostWork, work);
        mostMessages = std::max(mostMessages, messages);
        mostBytes = std::max(mostBytes, bytes);
    }
    fmt::print("Work of a step, with the ranks in turn: {:.1f} us on average, and at most {:.1f}\n",
               1e6 * allWork / steps / static_cast<double>(traces.size()), 1e6 * mostWork / steps);
    fmt::print("At most {:.1f} messages and {:.0f} kB a step, and {:.1f} MiB of device buffers\n", mostMessages / steps,
               mostBytes / steps / 1e3, mostMemory * 0x1p-20);
    fmt::print("The longest work between two rounds: {:.0f} us\n", 1e6 * longestPhase);
    printPlainStep(traces, plainStepsOf(traces[0]));
    const auto model = [&](const std::string& name, const Links& links) {
        fmt::print("Model, {}: {:.1f} us a step\n", name, 1e6 * modelledSeconds(traces, links) / steps);
    };
    model("with links that cost nothing", {0, HUGE_VAL, HUGE_VAL, 1, true});
    model(fmt::format("with this host's {:.1f} us and {:.1f} GB/s", 1e6 * ofMachine.secondsPerMessage,
                      ofMachine.bytesPerSecondInNode / 1e9),
          ofMachine);
    model("with 10 us a message, 100 GB/s in a node of eight and 25 GB/s between nodes", {1e-5, 1e11, 25e9, 8, false});
    model("the same if the messages of a round overlap", {1e-5, 1e11, 25e9, 8, true});
}

void measure(const std::string& path, const Int3& copies, const md::SplitWish& wish) {
    comm::Ranks ranks;
    const comm::Ranks others(ranks, 0);
    gpu::Device device(gpu::gpuCount() > 0 ? gpu::DeviceKind::gpu : gpu::DeviceKind::cpu, {.threads = 1});
    md::Crew crew(ranks, wish);
    std::optional<Tracer> tracer;
    RankResult result;
    const auto startTracing = [&] {
        result.deviceBytes = device.runtime().bytesInUse();
        tracer.emplace(ranks, others, device, path);
        return "";
    };
    int steps = 0;
    if (crew.leads()) {
        io::RunInput input = io::readTpr(path);
        if (copies != Int3{1, 1, 1}) input.system = md::tiled(input.system, copies);
        fmt::print("{} atoms on {} ranks, {}\n", input.system.topology.atomCount(), ranks.count(),
                   device.properties().name);
        bench::BenchRun run(input, &device, {.crew = ranks.count() > 1 ? &crew : nullptr});
        steps = run.simulation().searchInterval();
        run.run(run.stepsToSearch());
        for (const std::string& line : run.simulation().describe()) fmt::print("{}\n", line);
        if (std::cmp_less_equal(ranks.count(), std::thread::hardware_concurrency())) timeAsItIs(ranks, run, steps);
        if (ranks.count() == 1)
            return fmt::print("{:.1f} MiB of device buffers\n",
                              static_cast<double>(device.runtime().bytesInUse()) * 0x1p-20);
        crew.assign("");
        startTracing();
        run.run(std::min(steps, mostTracedSteps));
        crew.dismiss(0);
    } else {
        crew.follow({[&](const md::System&, std::string&) -> gpu::Device& { return device; },
                     [&](const md::System&, const std::string&) { return startTracing(); }});
    }
    result.trace = tracer.value().trace();
    tracer.reset();
    std::vector<std::string> toRankZero(ranks.count());
    toRankZero[0] = pack(result);
    const std::vector<std::string> parcels = ranks.route(toRankZero);
    const Links ofMachine = measureLinks(ranks);
    if (crew.leads()) printModel(parcels, steps, ofMachine);
}

}  // namespace
}  // namespace wavemd::benchmarks

int main(int count, char** words) try {
    if (count != 2 && count != 5 && count != 9) {
        fmt::print(stderr,
                   "Usage: mpirun -n N split_benchmark FILE.tpr [COPIES_X COPIES_Y COPIES_Z [DD_X DD_Y DD_Z NPME]]\n");
        return 1;
    }
    const auto number = [&](int place, int otherwise) { return place < count ? std::stoi(words[place]) : otherwise; };
    wavemd::benchmarks::measure(
        words[1], {number(2, 1), number(3, 1), number(4, 1)},
        {.regions = {number(5, 0), number(6, 0), number(7, 0)}, .meshRanks = number(8, 0), .asIfApart = true});
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
