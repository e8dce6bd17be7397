#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "gpu/kernels.hpp"
#include "md/model/built_in.hpp"
#include "verify/diagnosis.hpp"
#include "verify/guard.hpp"
#include "verify/verdicts.hpp"
#include "verify/verification.hpp"

namespace wavemd::verify {
namespace {

Report verified(Options options, const std::vector<Check>& checks = allChecks()) {
    if (options.backend == "auto") options.backend = "emulator";
    return verifyNode(checks, options, [](const std::string&) {});
}

std::string contentsOf(const std::string& path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
}

class Verify : public testing::Test {
protected:
    Verify() { setenv("WAVEMD_VERDICTS", mkdtemp(folder.data()), 1); }
    ~Verify() override { std::filesystem::remove_all(folder); }

    std::string folder = testing::TempDir() + "verify-XXXXXX";
};

TEST_F(Verify, EveryKernelIsLaunchedByAPassingCheckThatAimsAtIt) {
    const std::vector<Check> checks = allChecks();
    const Report report = verified({}, checks);
    EXPECT_EQ(report.verdict(), Verdict::right) << summaryText(report);
    ASSERT_EQ(report.checks.size(), checks.size());
    for (const gpu::Kernel* kernel : gpu::allKernels()) {
        bool covered = false;
        for (std::size_t i = 0; i < checks.size(); ++i) {
            covered |= checks[i].aimsAt(kernel->name) && report.checks[i].outcome.reached[kernel->index];
        }
        EXPECT_TRUE(covered) << kernel->name << " needs a check in src/verify";
    }
}

TEST_F(Verify, AKernelWithoutACheckIsNoPass) {
    const Report report = verified({.backend = "emulator32"}, primitiveChecks());
    EXPECT_EQ(report.verdict(), Verdict::untested);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "NOT TESTED list.search", summaryText(report));
}

TEST_F(Verify, EachKindOfPlantIsPinnedOnItsKernel) {
    for (const auto& [kernel, kind] : {std::pair{"pme.spread.any-order", "wrong"},
                                       {"sort.rank", "fault"},
                                       {"scan.totals", "hang"},
                                       {"bonded.rare", "overrun"}}) {
        const bool hangs = std::string(kind) == "hang";
        const Report report = verified(
            {.only = kernel, .plants = {Plant::parse(std::string(kernel) + ":" + kind)}, .timeout = hangs ? 1. : 0});
        ASSERT_EQ(report.findings.size(), 1U) << summaryText(report);
        EXPECT_EQ(report.findings[0].kernel, kernel);
        EXPECT_STREQ(nameOf(report.findings[0].outcome.failure), kind);
        EXPECT_EQ(report.verdict(), Verdict::rightWithSafeBuilds);
        EXPECT_TRUE(report.isDrill);
    }
}

TEST_F(Verify, AFaultIsPinnedOnTheKernelThatCausedItAndTwoAreToldApart) {
    const Report report = verified(
        {.only = "water.ewald", .plants = {Plant::parse("sort.list-members:wrong"), Plant::parse("pme.gather:wrong")}});
    std::vector<std::string> pinned;
    for (const Finding& finding : report.findings) pinned.push_back(finding.kernel);
    std::ranges::sort(pinned);
    EXPECT_EQ(pinned, (std::vector<std::string>{"pme.gather", "sort.list-members"})) << summaryText(report);
}

TEST_F(Verify, FailFastEndsAListOfChecksAtItsFirstFinding) {
    Options options{.only = "scan,waves,barriers", .plants = {Plant::parse("primitive.barrier:wrong")}};
    EXPECT_EQ(verified(options).checks.size(), 3U);
    options.failFast = true;
    const Report report = verified(options);
    ASSERT_EQ(report.checks.size(), 2U);
    EXPECT_EQ(report.findings.at(0).kernel, "primitive.barrier");
    EXPECT_EQ(nlohmann::json::parse(jsonText(report))["launches"]["waves"], nlohmann::json{"primitive.waves"});
}

TEST_F(Verify, SafeBuildsAreCheckedWithoutTheFastOnesAndGiveNoVerdictToStore) {
    const Report report = verified({.plants = {Plant::parse("scan.offsets:wrong")}, .safe = true}, primitiveChecks());
    EXPECT_TRUE(report.findings.empty());
    EXPECT_FALSE(report.isComplete);
}

TEST_F(Verify, AnErrorInEveryBuildIsWrongAndNamesSuspects) {
    std::vector<Check> checks = primitiveChecks();
    checks.back().expected = [right = checks.back().expected](const gpu::DeviceProperties& device) {
        Results results = right(device);
        results[2].values[7] += 1;
        return results;
    };
    const Report report = verified({}, checks);
    EXPECT_EQ(report.verdict(), Verdict::wrong);
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].suspects, (std::vector<std::string>{"scan.offsets", "scan.totals"}));
    EXPECT_EQ(report.findings[0].outcome.worst.element, 7U);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, R"(failures="1")", junitText(report));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, R"("exit_code": 4)", jsonText(report));
}

TEST_F(Verify, AKernelWhoseSafeBuildFailsTooIsFoundThroughTheHostBuild) {
    const RunTrial run = [](const Builds& builds) {
        const bool passes = builds[2] >= Build::safe && builds[5] == Build::host;
        return Outcome{.failure = passes ? Failure::none : Failure::wrong, .reached = std::vector<bool>(9, true)};
    };
    const Builds fast(9, Build::fast);
    const std::vector<Culprit> culprits = findCulprits(run, fast, run(fast), {Build::safe, Build::host});
    ASSERT_EQ(culprits.size(), 2U);
    EXPECT_EQ(std::pair(culprits[0].kernel, culprits[0].remedy), std::pair(5, Build::host));
    EXPECT_EQ(std::pair(culprits[1].kernel, culprits[1].remedy), std::pair(2, Build::safe));
}

TEST_F(Verify, AFailureThatDoesNotComeAgainIsPinnedOnNoKernel) {
    const RunTrial run = [](const Builds&) { return Outcome{.reached = std::vector<bool>(9, true)}; };
    EXPECT_TRUE(findCulprits(run, Builds(9, Build::fast), {Failure::wrong}, {Build::safe}).empty());
}

TEST_F(Verify, AReproHoldsWhatTheHostAndTheDeviceMadeOfALaunch) {
    verified({.only = "primitive.barrier", .plants = {Plant::parse("primitive.barrier:wrong")}, .reproFolder = folder});
    const std::string buffer = folder + "/launch-1/buffer-0.";
    const std::string before = contentsOf(buffer + "before");
    const std::string expected = contentsOf(buffer + "expected");
    constexpr std::size_t perBlock = 65536;
    ASSERT_EQ(before.size(), 5 * perBlock);
    EXPECT_EQ(expected.substr(0, 4), before.substr(perBlock - 4, 4));
    EXPECT_EQ(contentsOf(buffer + "found").substr(0, perBlock), expected.substr(0, perBlock));
    EXPECT_EQ(contentsOf(buffer + "found").substr(4 * perBlock), before.substr(4 * perBlock));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "FAILED primitive.barrier", contentsOf(folder + "/README.txt"));
}

TEST_F(Verify, BadRequestsAreErrors) {
    EXPECT_THROW(Plant::parse("scan.totals"), Error);
    EXPECT_THROW(Plant::parse("scan.totals:slow"), Error);
    EXPECT_THROW(Plant::parse("scan:wrong"), Error);
    EXPECT_THROW(verified({.only = "nothing"}), Error);
    EXPECT_THROW(verified({.backend = "reference"}), Error);
    EXPECT_THROW(verified({.backend = "gpu", .gpuIndex = 999}), Error);
}

TEST_F(Verify, AStoredVerdictSwitchesOneKernelOnItsOwnDeviceOnly) {
    Report report = verified({.only = "scan.*", .plants = {Plant::parse("scan.offsets:wrong")}});
    const std::string path = verdictPath(report.device, report.busId);
    storeVerdict(report, path);
    gpu::Device device(gpu::DeviceKind::emulator64);
    const std::vector<std::string> lines = applyVerdict(device);
    ASSERT_EQ(lines.size(), 1U);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "safe build of kernel scan.offsets", lines[0]);
    EXPECT_EQ(std::ranges::count(device.runtime().usesSafeBuild, true), 1);

    gpu::DeviceProperties updated = report.device;
    updated.driver += ".1";
    EXPECT_NE(verdictPath(updated, report.busId), path);
    gpu::Device other(gpu::DeviceKind::emulator32);
    EXPECT_TRUE(applyVerdict(other).empty());

    report.findings[0].safeBuildPasses = false;
    storeVerdict(report, path);
    EXPECT_THROW(applyVerdict(device), Error);
    std::ofstream(path) << "{\"version\": 1, \"verd";
    EXPECT_THROW(applyVerdict(device), Error);
}

class PlantingHook final : public gpu::LaunchHook {
public:
    explicit PlantingHook(const std::string& kernel) : plant_(Plant::parse(kernel + ":wrong")) {}
    void launch(gpu::Stream& stream, const gpu::Launch& launch) override {
        launch.kernel == plant_.kernel ? plant_.launch(stream, launch, 0) : stream.queue().launch(launch);
    }

private:
    Plant plant_;
};

TEST(Guard, PassesARightDeviceAndStopsAWrongOneOnWholeSystemsAndOnSamples) {
    const md::System system = md::makeChains();
    for (const double mostWork : {1e9, 0.}) {
        gpu::Device device(gpu::DeviceKind::emulator64);
        const auto guard = [&] {
            return guardForces(device, system, system.start.x, system.start.box, {.mostWork = mostWork});
        };
        EXPECT_PRED_FORMAT2(testing::IsSubstring, mostWork > 0 ? "virial agree" : "built-in system, agree", guard());
        for (const char* kernel : {"pairs.ewald", "pairs.ewald.totals.floats", "bonded.common", "pme.gather"}) {
            device.runtime().hook = std::make_unique<PlantingHook>(kernel);
            EXPECT_THROW(guard(), Error) << kernel;
        }
    }
}

TEST(Guard, LeavesABadConfigurationToTheRun) {
    md::System system = md::makeArgon();
    system.start.x[1] = system.start.x[0] + Float3{0.001F, 0, 0};
    gpu::Device device(gpu::DeviceKind::cpu);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "not compared",
                        guardForces(device, system, system.start.x, system.start.box));
}

}  // namespace
}  // namespace wavemd::verify
