#include "probes.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "card.hpp"

namespace simulator::tests {
namespace {

using testing::Each;
using Values = std::vector<unsigned>;

Values after(const char* name, Shape shape, const Values& values) {
    const Buffer buffer(values);
    must(launch(probe(name), shape, buffer.data()));
    return buffer.read();
}

Values counting(std::size_t size, unsigned first) {
    Values values(size);
    std::iota(values.begin(), values.end(), first);
    return values;
}

TEST(Cooperation, AtomicsCombineInDeviceMemoryAndInTheLds) {
    unsigned squares = 0;
    for (unsigned i = 0; i < 200; ++i) squares ^= i * i;
    const Values expected{200,
                          100,
                          0,
                          std::bit_cast<std::uint64_t>(100.0) >> 32,
                          std::bit_cast<unsigned>(50.F),
                          -199U * 100,
                          ~0U,
                          7U - 199,
                          0xF'FFFF,
                          squares,
                          42,
                          43};
    const Values found = after("combine", {.threads = 200}, Values(24));
    EXPECT_EQ(Values(found.begin(), found.begin() + 12), expected);
    EXPECT_EQ(Values(found.begin() + 12, found.end()), expected);
}

TEST(Cooperation, WavesExchangeBytesThroughTheLds) {
    const Values values = counting(200, 0x8192'A3B4);
    Values expected(values.rbegin(), values.rend());
    for (unsigned& value : expected) value = __builtin_bswap32(value);
    EXPECT_EQ(after("reverseBytes", {.threads = 200, .localBytes = 800}, values), expected);
}

TEST(Cooperation, LanesExchangeValues) {
    const auto lanes = static_cast<unsigned>(cardProperties().warpSize);
    Values expected;
    for (unsigned lane = 0; lane < lanes; ++lane) expected.push_back(10 + (lane + 1) % lanes + lane / 2 + 13000);
    EXPECT_EQ(after("crossLanes", {.threads = lanes}, counting(lanes, 10)), expected);
}

TEST(Order, BlocksAndWavesRunInAnyOrder) {
    Values tickets = after("takeTickets", {.blocks = 8, .threads = 256}, Values(65));
    tickets.erase(tickets.begin());
    EXPECT_THAT(tickets, testing::UnorderedElementsAreArray(counting(64, 0)));
    EXPECT_FALSE(std::ranges::is_sorted(tickets, {}, [](unsigned ticket) { return ticket / 8; }));
    EXPECT_THAT(after("lacksBarrier", {.blocks = 8, .threads = 256}, Values(2048)), testing::IsSupersetOf({0U, 1U}));
}

/// What a copy in one stream finds after a launch in another, over many tries.
std::set<unsigned> seenByAnotherStream(bool waits) {
    std::array<hipStream_t, 2> streams{};
    for (hipStream_t& stream : streams) must(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, 0));
    hipEvent_t event{};
    must(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    std::set<unsigned> seen;
    for (int round = 0; round < 50; ++round) {
        const Buffer buffer(Values(64));
        must(launch(probe("increment"), {.stream = streams[0]}, buffer.data()));
        must(hipEventRecord(event, streams[0]));
        if (waits) must(hipStreamWaitEvent(streams[1], event, 0));
        seen.insert(buffer.read(streams[1]).front());
    }
    must(hipEventDestroy(event));
    for (hipStream_t stream : streams) must(hipStreamDestroy(stream));
    return seen;
}

TEST(Order, OnlyEventsOrderTwoStreams) {
    EXPECT_EQ(seenByAnotherStream(true), std::set{1U});
    EXPECT_EQ(seenByAnotherStream(false), (std::set{0U, 1U}));
}

TEST(Order, ACopyToPinnedMemoryIsCompleteOnlyAfterAWait) {
    const Buffer buffer(Values{7});
    void* memory = nullptr;
    must(hipHostMalloc(&memory, sizeof(unsigned), hipHostMallocDefault));
    unsigned& pinned = *static_cast<unsigned*>(memory);
    int stale = 0;
    for (int round = 0; round < 20; ++round) {
        pinned = 0;
        must(hipMemcpyAsync(memory, buffer.data(), sizeof(unsigned), hipMemcpyDeviceToHost, nullptr));
        stale += pinned == 0 ? 1 : 0;
        must(hipStreamSynchronize(nullptr));
        EXPECT_EQ(pinned, 7);
    }
    EXPECT_GT(stale, 0);
    must(hipHostFree(memory));
}

TEST(Runtime, RefusesWhatRocmRefuses) {
    const Buffer buffer(Values(256));
    const std::size_t most = cardProperties().sharedMemPerBlock;
    const auto statusOf = [&](const char* name, Shape shape) { return launch(probe(name), shape, buffer.data()); };
    EXPECT_EQ(statusOf("increment", {.blocks = 0}), hipErrorInvalidConfiguration);
    EXPECT_EQ(statusOf("increment", {.threads = 1025}), hipErrorInvalidValue);
    EXPECT_EQ(statusOf("increment", {.threads = 257}), hipErrorLaunchFailure);
    EXPECT_EQ(statusOf("increment", {.localBytes = most + 1}), hipErrorInvalidValue);
    EXPECT_EQ(statusOf("combine", {.localBytes = most}), hipErrorInvalidValue);
    EXPECT_EQ(statusOf("increment", {.localBytes = most}), hipSuccess);
    EXPECT_EQ(launch(&buffer, {}, 0), hipErrorInvalidDeviceFunction);
    EXPECT_EQ(hipMemsetAsync(buffer.data(), 0, 1025, nullptr), hipErrorInvalidValue);
    EXPECT_EQ(hipSetDevice(1), hipErrorInvalidDevice);
    EXPECT_EQ(hipGetLastError(), hipErrorInvalidDevice);
    EXPECT_EQ(hipGetLastError(), hipSuccess);
}

/// The settings are read once, so this needs a process that has not yet called the runtime.
void expectInNewProcess(const char* setting, const std::string& value, bool (*holds)()) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(std::exit(setenv(setting, value.c_str(), 1) == 0 && holds() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(Runtime, RefusesTheCodeOfAnotherTarget) {
    const bool isFirst = std::string_view(std::getenv("AMD_SIMULATOR_CARD")).starts_with("gfx908");
    expectInNewProcess("AMD_SIMULATOR_CARD", isFirst ? "gfx906" : "gfx908",
                       [] { return launch(probe("increment"), {}, nullptr) == hipErrorNoBinaryForGpu; });
}

TEST(Runtime, LogsTheCountsOfALaunch) {
    const std::string path = testing::TempDir() + "counts-" + std::getenv("AMD_SIMULATOR_CARD");
    std::ofstream(path).close();
    expectInNewProcess("AMD_SIMULATOR_LOG", path,
                       [] { return after("increment", {.blocks = 3}, Values(192)) == Values(192, 1); });
    const auto counts = nlohmann::json::parse(std::ifstream(path));
    std::remove(path.c_str());
    const int waves = 192 / cardProperties().warpSize;
    EXPECT_EQ(counts["waves"], waves);
    EXPECT_EQ(counts["instructions"]["global"], 2 * waves);
    EXPECT_EQ(counts["bytes_written"], 192 * 4);
    EXPECT_EQ(counts["transactions"], 2 * 192 * 4 / 64);
    EXPECT_EQ(counts["early_waits"], waves);
    EXPECT_EQ(counts["atomics"], 0);
}

TEST(Rules, AnUndefinedValueThatIsDiscardedDoesNoHarm) {
    EXPECT_THAT(after("discardsUndefined", {}, Values(64)), Each(7));
}

struct BrokenRule {
    const char* kernel;
    const char* reason;
    const char* instruction;
    unsigned threads = 64;
};

class BrokenRules : public testing::TestWithParam<BrokenRule> {};

TEST_P(BrokenRules, StopTheCardAndNameThePlace) {
    const BrokenRule& rule = GetParam();
    const std::string message = std::string(rule.reason) + ".*kernel .*" + rule.kernel +
                                ".*address +0x[0-9a-f]+.*instruction +" + rule.instruction;
    EXPECT_DEATH(after(rule.kernel, {.threads = rule.threads, .localBytes = 256}, Values(64)), message);
}

INSTANTIATE_TEST_SUITE_P(
    Each, BrokenRules,
    testing::Values(
        BrokenRule{"unknownOpcode", "the opcode is unknown", "v_mqsad"},
        BrokenRule{"unknownModifier", "the modifier bank_mask is unknown", "v_mov_b32_dpp"},
        BrokenRule{"missingRegister", "v200 lies beyond the kernel's registers", "v_mov"},
        BrokenRule{"readsPastTheEnd", "reads 4 bytes at offset 256, outside an allocation of 256", "global_load"},
        BrokenRule{"writesPastTheLds", "writes 4 bytes at offset 256, outside an LDS of 256", "(ds|flat)_"},
        BrokenRule{"lacksVectorWait", "before an s_waitcnt vmcnt", "v_not"},
        BrokenRule{"lacksScalarWait", "before an s_waitcnt lgkmcnt", "s_not"},
        BrokenRule{"lacksLdsWait", "before an s_waitcnt lgkmcnt", "v_not"},
        BrokenRule{"lacksWaitAtFence", "a fence has had no s_waitcnt", "buffer_"},
        BrokenRule{"lacksWaitAtBarrier", "no s_waitcnt lgkmcnt before the barrier", "s_barrier"},
        BrokenRule{"storesUndefined", "undefined in lane 5, and reaches memory", "global_store"},
        BrokenRule{"storesUndefinedLds", "undefined in lane [0-9]+, and reaches memory", "global_store"},
        BrokenRule{"branchesOnUndefined", "an undefined value decides which lanes run", "(s_and_saveexec|v_cmpx)"},
        BrokenRule{"splitsAtBarriers", "the barrier cannot complete", "s_barrier", 128},
        BrokenRule{"neverReachesBarrier", "a barrier cannot complete", "[a-z]+_", 128}),
    [](const auto& test) { return test.param.kernel; });

}  // namespace
}  // namespace simulator::tests
