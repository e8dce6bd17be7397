#include <gmock/gmock.h>

#include <numeric>

#include "base/error.hpp"
#include "gpu/convoy/convoys.hpp"
#include "gpu/examples.hpp"
#include "gpu/kernels.hpp"
#include "gpu/replay.hpp"

namespace wavemd::gpu::probes {
namespace {

/// A GPU, if there is one.
Device firstDevice() { return Device(availableDevices().front()); }

std::vector<int> squaresOf(Device& device, const std::vector<int>& values, int times) {
    Stream stream(device);
    Stream side(stream, Priority::normal);
    DeviceBuffer<int> buffer = toDevice(stream, values);
    side.waitFor(stream);
    for (int k = 0; k < times; ++k) launch(side, items(values.size()), Square{buffer.span()});
    stream.waitFor(side);
    return toHost(stream, buffer.span());
}

TEST(Convoys, GiveEachMemberItsOwnResultInFewLaunches) {
    constexpr std::size_t members = 12;
    Device device = firstDevice();
    Convoys convoys(&device, members);
    startKernelTiming(device);
    convoys.runOnce([&](std::size_t member) {
        std::vector<int> values(1 + 17 * member);
        std::iota(values.begin(), values.end(), member);
        const int times = member == 5 ? 2 : 1;
        const std::vector<int> found = squaresOf(device, values, times);
        for (int& value : values) value = times == 2 ? value * value * value * value : value * value;
        EXPECT_EQ(found, values);
    });
    const std::vector<KernelTime> times = kernelTimes(device);
    EXPECT_EQ(std::ranges::find(times, "probe.square", &KernelTime::name)->calls, 3);  // two convoys, and one more
}

TEST(Convoys, CarryCopiesOfAnySize) {
    Device device = firstDevice();
    Convoys convoys(&device, 3);
    convoys.runOnce([&](std::size_t member) {
        for (const std::size_t bytes : {1, 7, 8192, 8196, 5 << 20}) {
            Stream stream(device);
            const std::vector<char> values(bytes, static_cast<char>(member + 1));
            DeviceBuffer<char> first = toDevice(stream, values);
            DeviceBuffer<char> second(device, bytes);
            copy(stream, first.span(), second.span());
            clear(stream, first.span());
            EXPECT_EQ(toHost(stream, second.span()), values);
            EXPECT_EQ(toHost(stream, first.span()), std::vector<char>(bytes));
        }
    });
}

TEST(Convoys, ReplaySequencesOfMembersThatDiffer) {
    Device device = firstDevice();
    Convoys convoys(&device, 6);
    convoys.runOnce([&](std::size_t member) {
        const int rounds = 20 + static_cast<int>(member);
        Stream stream(device);
        DeviceBuffer<double> terms = toDevice(stream, std::vector<double>(member + 1, 1));
        DeviceBuffer<Sum> totals(device, 2);
        Replay replay(stream, 2);
        for (int round = 0; round < rounds; ++round)
            replay.run([&] { launch(stream, items(terms.size()), AddUp{terms.span(), totals.span()}); });
        EXPECT_EQ(toHost(stream, totals.span())[0].value(), rounds * (member + 1));
    });
    EXPECT_GT(device.runtime().graphLaunches, 0);
}

TEST(Convoys, EndTheOthersWorkBeforeTheyThrow) {
    Device device = firstDevice();
    Convoys convoys(&device, 4);
    int finished = 0;
    const auto task = [&](std::size_t member) {
        if (member == 3) throw Error("one of them fails");
        finished += squaresOf(device, {1}, 1)[0];
    };
    EXPECT_THROW(convoys.runOnce(task), Error);
    EXPECT_EQ(finished, 3);
}

}  // namespace
}  // namespace wavemd::gpu::probes
