#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "gpu/examples.hpp"
#include "gpu/kernels.hpp"
#include "gpu/scan.hpp"

namespace wavemd::gpu::probes {
namespace {

/// Irregular values from -50 to 50.
std::vector<int> scattered(std::size_t count) {
    std::vector<int> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<int>((i * i * 7919 + i * 31 + 5) % 101) - 50;
    return values;
}

template <class Action>
std::string errorOf(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

class Primitives : public testing::TestWithParam<DeviceKind> {
protected:
    Device device{GetParam(), {.threads = 2, .shuffleSeed = 11}};
    Stream stream{device};
};

INSTANTIATE_TEST_SUITE_P(On, Primitives, testing::ValuesIn(availableDevices()),
                         [](const auto& test) { return backendName(test.param); });

TEST_P(Primitives, BuffersStartAsZerosAndCopyBothWays) {
    DeviceBuffer<int> buffer(device, 5);
    EXPECT_EQ(toHost(stream, buffer.span()), std::vector<int>(5, 0));
    const DeviceBuffer<int> source = toDevice(stream, std::vector{1, 2, 3, 4, 5});
    copy(stream, source.span(), buffer.span());
    clear(stream, buffer.span().subspan(1, 2));
    const PinnedBuffer<int> pinned(device, 5);
    Event event(device);
    download(stream, buffer.span(), pinned.span());
    stream.record(event);
    event.wait();
    EXPECT_TRUE(event.done());
    EXPECT_EQ(std::vector(pinned.span().begin(), pinned.span().end()), (std::vector{1, 0, 0, 4, 5}));
}

TEST_P(Primitives, BadSizesAreErrors) {
    DeviceBuffer<int> buffer(device, 5);
    EXPECT_MENTIONS(errorOf([&] { upload(stream, std::vector<int>(4), buffer.span()); }), "16 bytes");
    EXPECT_MENTIONS(errorOf([&] { DeviceBuffer<char>(device, std::size_t{1} << 46); }), "no room");
    EXPECT_MENTIONS(errorOf([&] { launch(stream, blocks(1, 1 << 20), Reverse{}); }), "primitive.barrier needs 1048576");
}

TEST_P(Primitives, AMemoryLimitCountsTheBuffersThatAreAlive) {
    Device small(GetParam(), {.memoryLimit = 1000});
    DeviceBuffer<char> first(small, 600);
    EXPECT_THROW(DeviceBuffer<char>(small, 401), OutOfMemory);
    first = {};
    EXPECT_EQ(DeviceBuffer<char>(small, 1000).size(), 1000U);
}

TEST_P(Primitives, ItemKernelRunsExactlyItsItemsAndStreamsWaitForEachOther) {
    std::vector<int> values = scattered(3001);
    DeviceBuffer<int> buffer = toDevice(stream, values);
    Stream other(device, Priority::high);
    launch(stream, items(3000), Square{buffer.span()});
    other.waitFor(stream);
    launch(other, items(3000), Square{buffer.span()});
    launch(other, items(0), Square{buffer.span()});
    stream.waitFor(other);
    std::for_each(values.begin(), values.end() - 1, [](int& v) { v = v * v * v * v; });
    EXPECT_EQ(toHost(stream, buffer.span()), values);
}

TEST_P(Primitives, TotalsAreExactAndShowTermsThatAreNotFinite) {
    std::vector<double> terms;
    for (const int value : scattered(2049)) terms.push_back(value * 1e6 + 0x1p-12);
    DeviceBuffer<double> buffer = toDevice(stream, terms);
    DeviceBuffer<Sum> totals(device, 2);
    launch(stream, items(terms.size()), AddUp{buffer.span(), totals.span()});
    EXPECT_EQ(toHost(stream, totals.span())[0].value(), std::accumulate(terms.begin(), terms.end(), 0.0));
    EXPECT_EQ(toHost(stream, totals.span())[1].value(), 2049);

    terms[700] = HUGE_VAL;
    upload(stream, terms, buffer.span());
    launch(stream, items(terms.size()), AddUp{buffer.span(), totals.span()});
    EXPECT_TRUE(std::isnan(toHost(stream, totals.span())[0].value()));
}

void expectWaveResults(std::span<const int> v, std::span<const WaveResults> results) {
    std::uint64_t odd = 0;
    for (std::size_t lane = 0; lane < v.size(); ++lane) odd |= std::uint64_t{v[lane] % 2 != 0} << lane;
    int scan = 0;
    int oddBelow = 0;
    for (std::size_t lane = 0; lane < v.size(); ++lane) {
        const WaveResults& r = results[lane];
        scan += v[lane];
        EXPECT_EQ(r.ballot, odd);
        EXPECT_EQ(r.wide, v[lane ^ 1] * 0x1p40 + 1);
        EXPECT_EQ((std::vector{r.shuffled, r.crossed, r.shifted, r.sum, r.scan, r.oddBelow}),
                  (std::vector{v[v.size() - 1 - lane], v[lane ^ 5], v[lane < 3 ? lane : lane - 3],
                               std::accumulate(v.begin(), v.end(), 0), scan, oddBelow}));
        oddBelow += v[lane] % 2 != 0 ? 1 : 0;
    }
}

TEST_P(Primitives, WaveOperations) {
    const std::vector<int> values = scattered(256);
    const DeviceBuffer<int> buffer = toDevice(stream, values);
    DeviceBuffer<WaveResults> results(device, values.size());
    const std::size_t width = device.properties().waveSize;
    launch(stream, waves(values.size() / width), WaveOperations{buffer.span(), results.span()});
    const std::vector<WaveResults> found = toHost(stream, results.span());
    for (std::size_t first = 0; first < values.size(); first += width) {
        expectWaveResults(std::span(values).subspan(first, width), std::span(found).subspan(first, width));
    }
}

TEST_P(Primitives, Atomics) {
    constexpr int count = 20000;
    DeviceBuffer<Counters> counters(device, 1);
    DeviceBuffer<int> tickets(device, count);
    launch(stream, items(count), Atomics{counters.span(), tickets.span()});
    const Counters c = toHost(stream, counters.span())[0];
    EXPECT_EQ((std::vector{c.count, c.highest, c.wins}), (std::vector{count, count - 1, 1}));
    EXPECT_EQ(c.wide, -(std::int64_t{count} << 33));
    EXPECT_EQ(c.bits, 0x7FFFFFFFU);
    EXPECT_FLOAT_EQ(c.real, 0.5F * count);
    EXPECT_EQ(c.vector.xyz(), (Float3{count, 2 * count, 3 * count}));
    std::vector<int> drawn = toHost(stream, tickets.span());
    std::sort(drawn.begin(), drawn.end());
    EXPECT_EQ(std::adjacent_find(drawn.begin(), drawn.end()), drawn.end());
}

TEST_P(Primitives, BlocksCanUseAllSharedMemory) {
    const std::size_t bytes = device.properties().sharedBytesPerBlock;
    std::vector<int> values = scattered(2 * bytes / sizeof(int));
    DeviceBuffer<int> buffer = toDevice(stream, values);
    launch(stream, blocks(2, bytes), Reverse{buffer.span(), true});
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::reverse(values.begin(), middle);
    std::reverse(middle, values.end());
    EXPECT_EQ(toHost(stream, buffer.span()), values);
}

TEST_P(Primitives, Scan) {
    Scan scan(device, 30000);
    for (const std::size_t count : {0, 1, 63, 512, 1024, 8191, 8192, 8193, 30000}) {
        const std::vector<int> counts = scattered(count);
        const DeviceBuffer<int> buffer = toDevice(stream, counts);
        DeviceBuffer<int> offsets = toDevice(stream, std::vector<int>(count + 1, -1));
        scan.run(stream, buffer.span(), offsets.span());
        std::vector<int> expected(count + 1);
        std::partial_sum(counts.begin(), counts.end(), expected.begin() + 1);
        EXPECT_EQ(toHost(stream, offsets.span()), expected) << count;
    }
}

TEST_P(Primitives, TimingCountsEachLaunch) {
    DeviceBuffer<int> buffer(device, 100);
    launch(stream, items(100), Square{buffer.span()});
    EXPECT_TRUE(kernelTimes(device).empty());
    startKernelTiming(device);
    for (int i = 0; i < 2500; ++i) launch(stream, items(100), Square{buffer.span()});
    const std::vector<KernelTime> times = kernelTimes(device);
    ASSERT_EQ(times.size(), 1U);
    EXPECT_EQ(times[0].calls, 2500);
    EXPECT_GT(times[0].seconds, 0);
    EXPECT_MENTIONS(formatKernelTimes(times), "probe.square");
}

class Emulated : public Primitives {
protected:
    std::string errorFrom(Mistake mistake) {
        return errorOf([&] { launch(stream, blocks(1), Misbehave{mistake, values.span()}); });
    }

    DeviceBuffer<float> values{device, 100};
};

INSTANTIATE_TEST_SUITE_P(On, Emulated, testing::Values(DeviceKind::emulator64, DeviceKind::emulator32),
                         [](const auto& test) { return backendName(test.param); });

TEST_P(Emulated, BrokenRulesNameTheKernelAndThePlace) {
    EXPECT_MENTIONS(errorFrom(Mistake::barrierInBranch), "Kernel probe.misbehave failed");
    EXPECT_MENTIONS(errorFrom(Mistake::barrierInBranch), "barrier at examples.kernel.cpp:");
    EXPECT_MENTIONS(errorFrom(Mistake::shuffleInBranch), "wave operation at examples.kernel.cpp:");
    EXPECT_MENTIONS(errorFrom(Mistake::twoBarriers), ", while wave");
    EXPECT_MENTIONS(errorFrom(Mistake::notUniform), "differs between lanes");
    EXPECT_MENTIONS(errorFrom(Mistake::index), "outside a span of 100");
}

TEST_P(Emulated, SharedMemoryStartsAsPoison) {
    EXPECT_EQ(errorFrom(Mistake::staleShared), "no error");
    EXPECT_TRUE(std::isnan(toHost(stream, values.span())[0]));
}

TEST_P(Emulated, AMissingBarrierChangesTheResult) {
    std::vector<int> expected = scattered(256);
    DeviceBuffer<int> buffer = toDevice(stream, expected);
    launch(stream, blocks(1, 256 * sizeof(int)), Reverse{buffer.span(), false});
    std::reverse(expected.begin(), expected.end());
    EXPECT_NE(toHost(stream, buffer.span()), expected);
}

TEST_P(Emulated, ASeedShufflesTheItems) {
    DeviceBuffer<Counters> counters(device, 1);
    DeviceBuffer<int> tickets(device, 100);
    launch(stream, items(100), Atomics{counters.span(), tickets.span()});
    const std::vector<int> order = toHost(stream, tickets.span());
    EXPECT_FALSE(std::is_sorted(order.begin(), order.end()));
}

TEST(CpuDevice, AnIndexOutOfBoundsOnAWorkerThreadNamesTheKernel) {
    Device device(DeviceKind::cpu, {.threads = 2});
    Stream stream(device);
    DeviceBuffer<int> buffer(device, 5000);
    EXPECT_MENTIONS(errorOf([&] { launch(stream, items(5001), Square{buffer.span()}); }),
                    "Kernel probe.square failed: index 5000");
}

}  // namespace
}  // namespace wavemd::gpu::probes
