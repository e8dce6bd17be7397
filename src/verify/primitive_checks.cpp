// Atomics, wave operations, barriers, totals and scans, each on its own. All of their results are exact.

#include <algorithm>
#include <bit>
#include <numeric>

#include "gpu/convoy/move_words.hpp"
#include "gpu/launch.hpp"
#include "gpu/probes.hpp"
#include "gpu/scan.hpp"
#include "verify/check.hpp"

namespace wavemd::verify {
namespace {

using namespace gpu::probes;  // NOLINT(google-build-using-namespace)

template <class T>
std::vector<double> asDoubles(const std::vector<T>& values) {
    return {values.begin(), values.end()};
}

/// Irregular values from -50 to 50.
std::vector<int> irregular(std::size_t count) {
    std::vector<int> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<int>((i * i * 7919 + i * 31 + 5) % 101) - 50;
    return values;
}

Results atomicResults(const Counters& c, const std::vector<int>& tickets) {
    return {{"integer add, max and exchange", asDoubles(std::vector{c.count, c.highest, c.wins})},
            {"64-bit add and or", {static_cast<double>(c.wide), static_cast<double>(c.bits)}},
            {"float add", {c.real}, 0x1p-20 * c.real},  // its terms come from approximate instructions
            {"vector add", {c.vector.x, c.vector.y, c.vector.z, c.vector.w}},
            {"values that add returns", asDoubles(tickets)}};
}

Check atomicsCheck() {
    static constexpr int count = 20011;
    const auto run = [](gpu::Device& device) {
        gpu::Stream stream(device);
        gpu::DeviceBuffer<Counters> counters(device, 1);
        gpu::DeviceBuffer<int> tickets(device, count);
        gpu::launch(stream, gpu::items(count), Atomics{counters.span(), tickets.span()});
        gpu::launch(stream, gpu::items(3),
                    Poke{counters.span().viewAs<int>().subspan(offsetof(Counters, wins) / 4, 1), 5});
        std::vector<int> drawn = gpu::toHost(stream, tickets.span());
        std::ranges::sort(drawn);
        return atomicResults(gpu::toHost(stream, counters.span())[0], drawn);
    };
    const auto expected = [](const gpu::DeviceProperties&) {
        std::vector<int> tickets(count);
        std::iota(tickets.begin(), tickets.end(), 0);
        return atomicResults({.vector = {count, 2 * count, 3 * count, 0},
                              .wide = -(std::int64_t{count} << 33),
                              .count = count,
                              .highest = count - 1,
                              .wins = 1 + 3 * 5,
                              .bits = 0x7FFFFFFF,
                              .real = 0.5F * count},
                             tickets);
    };
    return {"atomics", {"primitive.atomics", "primitive.poke"}, run, expected};
}

Results waveResults(const std::vector<WaveResults>& lanes) {
    Results results{{"ballots"}, {"shuffles"}, {"wave reductions"}};
    const auto append = [](Quantity& to, const std::vector<int>& values) {
        to.values.insert(to.values.end(), values.begin(), values.end());
    };
    for (const WaveResults& r : lanes) {
        append(results[0], {static_cast<int>(r.ballot), static_cast<int>(r.ballot >> 32U), r.oddBelow});
        append(results[1], {r.shuffled, r.crossed, r.shifted});
        results[1].values.push_back(r.wide);
        append(results[2], {r.sum, r.scan});
    }
    return results;
}

WaveResults expectedOfLane(std::span<const int> wave, std::size_t lane) {
    std::uint64_t odd = 0;
    for (std::size_t i = 0; i < wave.size(); ++i) odd |= std::uint64_t{wave[i] % 2 != 0} << i;
    const std::span<const int> below = wave.first(lane);
    return {.ballot = odd,
            .wide = wave[lane ^ 1U] * 0x1p40 + 1,
            .shuffled = wave[wave.size() - 1 - lane],
            .crossed = wave[lane ^ 5U],
            .shifted = wave[lane < 3 ? lane : lane - 3],
            .sum = std::accumulate(wave.begin(), wave.end(), 0),
            .scan = std::accumulate(below.begin(), below.end(), wave[lane]),
            .oddBelow = static_cast<int>(std::ranges::count_if(below, [](int v) { return v % 2 != 0; }))};
}

Check wavesCheck() {
    static constexpr std::size_t threads = 640;
    const auto run = [](gpu::Device& device) {
        gpu::Stream stream(device);
        const gpu::DeviceBuffer<int> values = gpu::toDevice(stream, irregular(threads));
        gpu::DeviceBuffer<WaveResults> results(device, threads);
        gpu::launch(stream, gpu::items(threads), WaveOperations{values.span(), results.span()});
        return waveResults(gpu::toHost(stream, results.span()));
    };
    const auto expected = [](const gpu::DeviceProperties& device) {
        const std::vector<int> values = irregular(threads);
        const std::size_t width = device.waveSize;
        std::vector<WaveResults> lanes;
        for (std::size_t i = 0; i < threads; ++i) {
            lanes.push_back(expectedOfLane(std::span(values).subspan(i - i % width, width), i % width));
        }
        return waveResults(lanes);
    };
    return {"waves", {"primitive.waves"}, run, expected};
}

/// Each block reverses its values in all the shared memory that it can get.
Check barrierCheck() {
    static constexpr std::size_t blocks = 5;
    const auto run = [](gpu::Device& device) {
        const std::size_t bytes = device.properties().sharedBytesPerBlock;
        gpu::Stream stream(device);
        gpu::DeviceBuffer<int> values = gpu::toDevice(stream, irregular(blocks * bytes / sizeof(int)));
        gpu::launch(stream, gpu::blocks(blocks, bytes), Reverse{values.span(), true});
        return Results{{"values", asDoubles(gpu::toHost(stream, values.span()))}};
    };
    const auto expected = [](const gpu::DeviceProperties& device) {
        const auto perBlock = static_cast<std::ptrdiff_t>(device.sharedBytesPerBlock / sizeof(int));
        std::vector<int> values = irregular(blocks * perBlock);
        for (auto first = values.begin(); first != values.end(); first += perBlock)
            std::reverse(first, first + perBlock);
        return Results{{"values passed through shared memory", asDoubles(values)}};
    };
    return {"barriers", {"primitive.barrier"}, run, expected};
}

Check sumsCheck() {
    std::vector<double> terms;
    for (const int value : irregular(4099)) terms.push_back(value * 1e6 + 0x1p-12);
    const auto run = [terms](gpu::Device& device) {
        gpu::Stream stream(device);
        const gpu::DeviceBuffer<double> buffer = gpu::toDevice(stream, terms);
        gpu::DeviceBuffer<gpu::Sum> totals(device, 2);
        gpu::launch(stream, gpu::items(terms.size()), AddUp{buffer.span(), totals.span()});
        const std::vector<gpu::Sum> sums = gpu::toHost(stream, totals.span());
        const gpu::DeviceBuffer<double> tooLarge = gpu::toDevice(stream, std::vector{gpu::Sum::largestTerm});
        gpu::launch(stream, gpu::items(1), AddUp{tooLarge.span(), totals.span()});
        const bool spoilt = std::isnan(gpu::toHost(stream, totals.span())[0].value());
        return Results{{"totals", {sums[0].value(), sums[1].value()}}, {"", {spoilt ? 1. : 0.}}};
    };
    const auto expected = [terms](const gpu::DeviceProperties&) {
        return Results{
            {"totals", {std::accumulate(terms.begin(), terms.end(), 0.0), static_cast<double>(terms.size())}},
            {"whether too large a term spoils its total", {1}}};
    };
    return {"sums", {"primitive.sums"}, run, expected};
}

Check wordsCheck() {
    static constexpr std::size_t count = 700, copied = 300;
    static constexpr int value = 0x1234'5678;
    const auto run = [](gpu::Device& device) {
        gpu::Stream stream(device);
        const gpu::DeviceBuffer<int> source = gpu::toDevice(stream, irregular(copied));
        gpu::DeviceBuffer<int> target(device, count);
        const auto words = target.span().viewAs<std::uint32_t>();
        gpu::launch(stream, gpu::items(count), gpu::MoveWords{{}, words, value});
        gpu::launch(stream, gpu::items(copied), gpu::MoveWords{source.span().viewAs<const std::uint32_t>(), words, 0});
        return Results{{"words", asDoubles(gpu::toHost(stream, target.span()))}};
    };
    const auto expected = [](const gpu::DeviceProperties&) {
        std::vector<int> words = irregular(copied);
        words.resize(count, value);
        return Results{{"copied and filled words", asDoubles(words)}};
    };
    return {"words", {"primitive.words"}, run, expected};
}

Check scanCheck() {
    static constexpr std::array<std::size_t, 6> lengths{0, 1, 513, 8191, 8192, 30011};
    const auto run = [](gpu::Device& device) {
        gpu::Stream stream(device);
        gpu::Scan scan(device, lengths.back());
        Results results;
        for (const std::size_t length : lengths) {
            const gpu::DeviceBuffer<int> counts = gpu::toDevice(stream, irregular(length));
            gpu::DeviceBuffer<int> offsets = gpu::toDevice(stream, std::vector<int>(length + 1, -1));
            scan.run(stream, counts.span(), offsets.span());
            results.push_back({"offsets", asDoubles(gpu::toHost(stream, offsets.span()))});
        }
        return results;
    };
    const auto expected = [](const gpu::DeviceProperties&) {
        Results results;
        for (const std::size_t length : lengths) {
            const std::vector<int> counts = irregular(length);
            std::vector<int> offsets(length + 1);
            std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
            results.push_back({"offsets of " + std::to_string(length) + " counts", asDoubles(offsets)});
        }
        return results;
    };
    return {"scan", {"scan.*"}, run, expected};
}

}  // namespace

std::vector<Check> primitiveChecks() {
    return {atomicsCheck(), wavesCheck(), barrierCheck(), sumsCheck(), wordsCheck(), scanCheck()};
}

}  // namespace wavemd::verify
