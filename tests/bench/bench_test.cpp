#include <sys/stat.h>

#include <cmath>
#include <filesystem>

#include <fmt/core.h>
#include "base/error.hpp"
#include "bench/physics.hpp"
#include "bench/report.hpp"
#include "bench/sensors.hpp"
#include "bench/survey_report.hpp"
#include "bench/systems.hpp"
#include "bench/timing.hpp"
#include "gpu/runtime.hpp"
#include "io/built_in_input.hpp"
#include "io/output_file.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

bench::BenchResult storedResult(const std::string& label, double speed) {
    const bench::BenchSystemResult water{"water",
                                         648,
                                         "",
                                         0.002,
                                         100,
                                         {90 * speed, 100 * speed, 140 * speed},
                                         {"reference", 1e-6, 1e-5, -1e-4, 1e-2, 0.6},
                                         {{"pairs", 1, 20 / speed}}};
    return {label,
            "2026-01-01T00:00:00Z",
            {"node", "gpu", "A card", "gfx90a", "6.4", "a build", 104, 1700, 1600},
            {water, {"broken", 10, "It blew up."}}};
}

std::string refusalOf(const std::string& text) {
    try {
        bench::parseBenchResults(text, "a.json").at(0);
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

TEST(BenchFile, ComesBackAsItWasStored) {
    const std::string text = bench::benchJson(storedResult("", 1));
    const bench::BenchResult result = bench::parseBenchResults(text, "a.json").at(0);
    EXPECT_EQ(bench::benchJson(result), text);
    EXPECT_EQ(result.systems.at(0).medianRate(), 100);
    EXPECT_DOUBLE_EQ(result.systems.at(0).microsecondsPerStep(), 1728);
    EXPECT_EQ(result.systems.at(1).failure, "It blew up.");
}

TEST(BenchFile, OneThatIsWrongIsRefusedWithTheCause) {
    const auto edited = [](const std::string& old, const std::string& changed) {
        std::string text = bench::benchJson(storedResult("", 1));
        return refusalOf(text.replace(text.find(old), old.size(), changed));
    };
    EXPECT_THAT(edited("\"version\": 1", "\"version\": 2"), AllOf(HasSubstr("a.json"), HasSubstr("version 2")));
    EXPECT_THAT(edited("90.0", "0"), HasSubstr("ns_per_day"));
    EXPECT_THAT(edited("648", "1e300"), HasSubstr("atoms"));
    EXPECT_THAT(edited("\"gfx90a\"", "7"), HasSubstr("architecture"));
    EXPECT_THAT(edited("broken", "water"), HasSubstr("same name"));
    EXPECT_THAT(refusalOf("{\"format\": "), HasSubstr("not valid JSON"));
    EXPECT_THAT(refusalOf("[]"), HasSubstr("format"));
    EXPECT_THAT(refusalOf(std::string(100000, '[')), HasSubstr("nested"));
}

TEST(BenchComparison, SetsSystemsAndKernelsSideBySide) {
    std::vector results{storedResult("old", 1), storedResult("new", 2)};
    results[1].systems[0].kernels.push_back({"fused", 1, 3.5});
    results[1].systems[1].atoms = 11;
    EXPECT_THAT(bench::comparisonText(results),
                AllOf(HasSubstr("100.0 (90.00 to 140.0)  200.0 (180.0 to 280.0), 2.00x"), HasSubstr("20.00  10.00"),
                      HasSubstr("-   3.50"), HasSubstr("failed"), HasSubstr("not run"), HasSubstr("1700 MHz")));
}

TEST(BenchComparison, NamesStayText) {
    const std::string name = "<img src=x>\"&\x1b[2J";
    std::vector results{storedResult(name, 1)};
    results[0].date = results[0].machine.device = results[0].machine.build = name;
    results[0].systems[0].name = results[0].systems[0].kernels[0].name = name;
    EXPECT_THAT(bench::comparisonHtml(results),
                AllOf(Not(HasSubstr("<img")), HasSubstr("&#60;img src=x&#62;&#34;&#38;")));
    EXPECT_THAT(bench::comparisonText(results), Not(HasSubstr("\x1b")));
}

TEST(BenchBaseline, FailsWhatIsSlowerOrCannotBeCompared) {
    const auto passes = [](double speed, std::int64_t atoms) {
        bench::BenchResult result = storedResult("", speed);
        result.systems.pop_back();
        result.systems[0].atoms = atoms;
        return bench::judgeAgainst(storedResult("", 1), result, 5).passed;
    };
    EXPECT_TRUE(passes(0.96, 648));
    EXPECT_TRUE(passes(3, 648));
    EXPECT_FALSE(passes(0.94, 648));
    EXPECT_FALSE(passes(1, 649));
}

TEST(BenchPhysicsCheck, CatchesOneWrongAtomASmallBiasAndNaN) {
    const auto failureWith = [](float factor, float onOneAtom) {
        const std::vector<Float3> expected(100000, {500, 0, 0});
        std::vector<Float3> got(expected.size(), expected[0] * factor);
        got[7].y = onOneAtom;
        bench::BenchPhysics physics;
        bench::compareForces(got, expected, physics);
        return bench::physicsFailure(physics);
    };
    EXPECT_EQ(failureWith(1.0002F, 1), "");
    EXPECT_THAT(failureWith(1.002F, 0), HasSubstr("0.002 RMS"));
    EXPECT_THAT(failureWith(1, 100), HasSubstr("0.1 on the worst atom"));
    EXPECT_THAT(failureWith(1, NAN), HasSubstr("forces differ"));
}

TEST(BenchPhysicsCheck, ARunThatLosesItsEnergyGetsNoFigure) {
    io::RunInput input = io::readBuiltInInput("argon-100");
    input.system.settings.timeStep = 0.05;
    input.system.settings.pairList = {.interval = 40, .radius = input.system.settings.vdw.cutOff, .driftTolerance = -1};
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    const bench::BenchSystemResult result =
        bench::benchSystem("argon", input, &device, {.seconds = 1e-6, .repeats = 2});
    EXPECT_NE(result.failure, "");
    EXPECT_TRUE(result.rates.empty());
    EXPECT_THAT(bench::systemText(result), AllOf(HasSubstr("FAILED"), Not(HasSubstr("ns/day"))));
}

TEST(BenchPhysicsCheck, CoversARunWithoutCoupling) {
    io::RunInput input = io::readBuiltInInput("argon-100");
    input.system.settings.thermostat.kind = md::Thermostat::none;
    input.system.settings.barostat.kind = md::Barostat::none;
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    const bench::BenchSystemResult result =
        bench::benchSystem("argon", input, &device, {.seconds = 1e-6, .repeats = 2});
    EXPECT_EQ(result.failure, "");
    EXPECT_TRUE(result.physics.drift);
}

TEST(BenchSystems, HaveTheSizesThatTheirNamesSay) {
    const int unitAtoms = io::readBuiltInInput("bench-amber").system.topology.atomCount();
    for (const bench::BuiltInBench& bench : bench::builtInBenches()) {
        EXPECT_THAT(
            bench.name,
            testing::EndsWith("-" + std::to_string((bench.copies() / bench.members * unitAtoms + 500) / 1000) + "k"));
    }
}

using BenchCommand = Sandbox;

TEST_F(BenchCommand, TimesStoresAndJudgesAUsersInput) {
    take("umbrella-1.tpr", "mine.tpr");
    const std::string timing = "bench -backend cpu -ntomp 1 -time 0.01 -repeats 2 -s mine.tpr ";
    ASSERT_TRUE(succeeds(runLine(timing + "-json a.json")));
    bench::BenchResult result = bench::parseBenchResults(contentsOf("a.json"), "a.json").at(0);
    ASSERT_EQ(result.systems.at(0).rates.size(), 2);
    EXPECT_EQ(result.systems[0].name, "mine");
    EXPECT_TRUE(result.systems[0].physics.drift);
    EXPECT_THAT(result.systems[0].kernels, testing::Contains(testing::Field(&bench::BenchKernel::name, "pull.locate")));

    result.systems[0].rates = {1e12};
    io::writeFile("fast.json", bench::benchJson(result));
    result.systems[0].rates = {1e-6};
    io::writeFile("slow.json", bench::benchJson(result));
    EXPECT_EQ(runLine(timing + "-baseline fast.json").exitCode, 1);
    EXPECT_TRUE(succeeds(runLine(timing + "-baseline slow.json -tolerance 1")));
    EXPECT_TRUE(succeeds(runLine("bench -compare a.json slow.json -html page.html")));
    EXPECT_THAT(contentsOf("page.html"), AllOf(HasSubstr("slow.json"), HasSubstr("pull.locate")));
}

TEST(BenchComparison, AClusterShowsItsSpreadAndItsOutliers) {
    std::vector<bench::SurveyedDevice> devices;
    for (const double speed : {1.0, 1.01, 0.7, 0.99}) {
        devices.push_back({.host = fmt::format("<node{}>", devices.size()),
                           .kind = "A card",
                           .health = speed < 0.9 ? bench::Health::slow : bench::Health::right,
                           .json = bench::benchJson(storedResult("", speed))});
    }
    devices.push_back({.host = "mute"});
    const std::vector results = bench::parseBenchResults(bench::surveyJson("bench", devices), "cluster.json");
    ASSERT_EQ(results.size(), 1);
    EXPECT_DOUBLE_EQ(results[0].systems.at(0).medianRate(), 99.5);
    EXPECT_THAT(bench::comparisonText(results),
                AllOf(HasSubstr("99.50 (70.00 to 101.0)"), HasSubstr("mute:0 (rank 0) is silent")));
    EXPECT_THAT(bench::comparisonHtml(results), AllOf(HasSubstr("<li>&#60;node2&#62;:0 (rank 0): 70.00 ns/day, -29.6%"),
                                                      Not(HasSubstr("<node")), Not(HasSubstr("<li>&#60;node3"))));
    EXPECT_THAT(bench::surveyJunit("bench", devices), HasSubstr(R"(tests="5" failures="1" errors="1")"));
    EXPECT_THAT(refusalOf(bench::surveyJson("verify", devices)), HasSubstr("wavemd verify"));
}

TEST(BenchComparison, WarnsOfUnlikeBaselinesAndWideRepeats) {
    bench::BenchResult result = storedResult("", 1);
    EXPECT_THAT(bench::judgeAgainst(result, result, 5).text, Not(HasSubstr("Warning")));
    result.machine.device = "Another";
    result.machine.build = "newer";
    EXPECT_THAT(bench::judgeAgainst(storedResult("", 1), result, 5).text,
                AllOf(HasSubstr("another device: A card, against Another"), HasSubstr("another build")));
    EXPECT_THAT(bench::systemText(result.systems[0]), HasSubstr("differ widely"));
    result.systems[0].rates = {99, 100, 101};
    EXPECT_THAT(bench::systemText(result.systems[0]), Not(HasSubstr("Warning")));
}

TEST_F(BenchCommand, ReadsTheSensorsOfAnAmdCard) {
    const std::string folder = "0000:ff:1f.7/hwmon/hwmon3/";
    std::filesystem::create_directories(folder);
    for (const auto& [name, value] :
         {std::pair{"freq1_input", "1700000000\n"}, {"temp2_input", "61000\n"}, {"power1_input", "500000000\n"}})
        io::writeFile(folder + name, value);
    bench::BenchSystemResult system{.rates = {1200},
                                    .readings = bench::SensorWatch(bench::sensorsOf("0000:FF:1F.7", ".")).summary()};
    EXPECT_EQ(bench::readingsText(system), "1700 MHz, 61 C, 500 W, 100.0 ns per kWh");
    EXPECT_FALSE(bench::sensorsOf("0000:FF:1F.6", "."));
}

/// Leaves out the updates once the device has done so many launches.
class LateFault final : public gpu::LaunchHook {
public:
    explicit LateFault(std::int64_t soundLaunches) : soundLaunches_(soundLaunches) {}

    void launch(gpu::Stream& stream, const gpu::Launch& launch) override {
        if (++launches < soundLaunches_ || !std::string_view(launch.kernel->name).starts_with("update."))
            stream.queue().launch(launch);
    }

    std::int64_t launches = 0;

private:
    std::int64_t soundLaunches_;
};

TEST(BenchSoak, FindsChangedBitsAndASag) {
    const auto soak = [](std::int64_t soundLaunches) {
        gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
        auto hook = std::make_unique<LateFault>(soundLaunches);
        const LateFault& counter = *hook;
        device.runtime().hook = std::move(hook);
        const bench::BenchSystemResult result = bench::benchSystem(
            "argon", io::readTpr("data/argon-100.tpr"), &device, {.seconds = 1e-6, .repeats = 1, .soakSeconds = 1e-6});
        return std::pair{result, counter.launches};
    };
    const auto [sound, launches] = soak(INT64_MAX);
    EXPECT_EQ(sound.failure, "");
    EXPECT_EQ(sound.rates.size(), 3);
    EXPECT_THAT(soak(launches - 30).first.failure, HasSubstr("changed in round 3"));
    EXPECT_DOUBLE_EQ(bench::sagPercentOf({100, 100, 10, 95, 95, 95, 80, 80, 200}), 20);
}

TEST_F(BenchCommand, WritesIntoAPipeInsteadOfReplacingIt) {
    io::writeFile("a.json", bench::benchJson(storedResult("", 1)));
    ASSERT_EQ(mkfifo("pipe", S_IRUSR | S_IWUSR), 0);
    Child reader("exec cat pipe");
    ASSERT_TRUE(succeeds(runLine("bench -compare a.json -html pipe")));
    ASSERT_TRUE(std::filesystem::is_fifo("pipe"));
    EXPECT_EQ(reader.wait().said, bench::comparisonHtml(std::vector{storedResult("a.json", 1)}));
}

TEST_F(BenchCommand, RefusesWhatItCannotDoBeforeItTimesAnything) {
    take("water-steep.tpr", "steep.tpr");
    EXPECT_TRUE(failsWith(runLine("bench -s steep.tpr"), "minimisation"));
    EXPECT_TRUE(failsWith(runLine("bench -systems amber"), "amber-30k"));
    EXPECT_TRUE(failsWith(runLine("bench -repeats 0"), "-repeats"));
    EXPECT_TRUE(failsWith(runLine("bench -baseline absent.json"), "absent.json"));
    EXPECT_TRUE(failsWith(runLine("bench -baseline a.json -json a.json"), "overwritten"));
    EXPECT_TRUE(failsWith(runLine("bench -json absent/a.json"), "absent"));
    EXPECT_TRUE(failsWith(runLine("bench -json ."), "Cannot create .: Is a directory"));
    EXPECT_TRUE(failsWith(runLine("bench -compare a.json -s steep.tpr"), "-compare"));
}

}  // namespace
}  // namespace wavemd::test
