#include "bench/survey.hpp"

#include <fmt/core.h>

#include "bench/survey_report.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Survey, TheRanksOfANodeShareOutAllItsGpus) {
    EXPECT_THAT(bench::gpusToSurvey(4, 0, 1), ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(bench::gpusToSurvey(8, 1, 3), ElementsAre(1, 4, 7));
    EXPECT_THAT(bench::gpusToSurvey(1, 3, 4), ElementsAre(0));
    EXPECT_THAT(bench::gpusToSurvey(0, 1, 2), ElementsAre(0));
}

TEST(Survey, ADeviceIsSlowOnlyAgainstItsOwnKind) {
    const auto timed = [](const char* host, const char* kind, double rate) {
        return bench::SurveyedDevice{
            .host = host, .kind = kind, .health = bench::Health::right, .rates = {{"water", rate}}};
    };
    std::vector devices{timed("a", "Big", 100), timed("b", "Big", 97),   timed("c", "Big", 80),
                        timed("d", "Big", 101), timed("e", "Small", 30), bench::SurveyedDevice{.host = "f"}};
    bench::markSlowDevices(devices, 5);
    EXPECT_THAT(bench::surveyText(devices),
                AllOf(HasSubstr("Big\n  3 right: a:0 (rank 0), b:0 (rank 0), d:0 (rank 0)\n  1 slow: c:0"),
                      HasSubstr("Small\n  1 right"), HasSubstr("2 of 6 devices are flagged"),
                      HasSubstr("80.0 ns/day is 20% below"), HasSubstr("f:0 (rank 0) is silent")));
}

#ifdef WAVEMD_MPIEXEC

using Surveys = Sandbox;

TEST_F(Surveys, BenchWritesOneReportOnAllRanks) {
    take("argon-100.tpr", "argon.tpr");
    const std::string bench = fmt::format("'{}' bench -backend cpu -ntomp 1 -s argon.tpr -time 0.05 ", WAVEMD_PROGRAM);
    const Ending ending = Child(onRanks(2, bench + "-tolerance 99 -json all.json")).wait();
    EXPECT_TRUE(succeeds(ending));
    EXPECT_THAT(ending.said, AllOf(HasSubstr("2 right: "), HasSubstr("argon: median"), HasSubstr("0 of 2 devices")));
    EXPECT_THAT(linesStarting("all.json", "   \"health\": \"right\""), testing::SizeIs(2));
}

TEST_F(Surveys, VerifyFlagsTheRanksThatAreWrongOrSilent) {
    const std::string verify = fmt::format("'{}' verify -backend emulator -only primitive.atomics", WAVEMD_PROGRAM);
    const Ending ending =
        Child(
            onRanks(1, fmt::format("{0} : -n 1 {0} -plant primitive.atomics:wrong : -n 1 {0} -patience 1e-9", verify)))
            .wait();
    EXPECT_NE(ending.exitCode, 0);
    EXPECT_THAT(ending.said, AllOf(HasSubstr("2 of 3 devices"), HasSubstr("(rank 1) is right with safe builds"),
                                   HasSubstr("primitive.atomics"), HasSubstr("(rank 2) is silent")));
}

#endif

}  // namespace
}  // namespace wavemd::test
