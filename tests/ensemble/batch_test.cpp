#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "ensemble/batches.hpp"
#include "io/safe_files.hpp"
#include "io/tpr.hpp"
#include "md/model/box.hpp"
#include "md/model/units.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

constexpr std::array temperatures{100, 106, 112, 119};

TEST_F(Batches, MembersOfAnyKindGiveTheBitsThatTheyGiveAlone) {
    const std::string inputs = "water-pull umbrella-2 water-steep";
    ASSERT_TRUE(succeeds(mdrun(fill("batch", inputs))));
    fill("alone", inputs);
    for (const char* member : {"0", "1", "2"}) {
        const std::string flags = "-s @topol -g @md -e @ener -c @confout -px @pullx -pf @pullf -o @t -x @t -cpo @state";
        std::string line;
        for (const char letter : flags)
            line += letter == '@' ? fmt::format("alone/{}/", member) : std::string(1, letter);
        ASSERT_TRUE(succeeds(mdrun(line + repeatable)));
    }
    expectSameResults("alone", "batch");
}

TEST_F(Batches, AMemberThatBlowsUpLeavesTheOthersAlone) {
    const std::string flags = ladder("run") + "-nsteps 20 ";
    ASSERT_TRUE(succeeds(mdrun(flags)));
    plantClash("run/1");
    const Ending ending = mdrun(flags + "-c end");
    EXPECT_TRUE(failsWith(ending, "In run/1: "));
    EXPECT_THAT(ending.said, AllOf(HasSubstr("run/1: FAILED"), HasSubstr("run/3: complete")));
    for (const int member : {0, 1, 2, 3}) EXPECT_EQ(io::fileExists(fmt::format("run/{}/end.gro", member)), member != 1);
}

TEST_F(Batches, MembersQueueWhenMemoryIsShort) {
    const std::string flags = windows("queued") + "-nsteps 20";
    take("umbrella-1.tpr", "topol.tpr");
    double mebibytes = 1.0 / 64;
    while (mebibytes < 1e3 &&
           mdrun(fmt::format("{} -nsteps 20 -cpt -1 -maxmem {}", repeatable, mebibytes)).exitCode != 0)
        mebibytes *= 2;
    const Ending ending = mdrun(fmt::format("{} -maxmem {}", flags, 1.25 * mebibytes));
    ASSERT_TRUE(succeeds(ending));
    EXPECT_THAT(ending.said, HasSubstr("wait for their turn"));
    ASSERT_TRUE(succeeds(mdrun(windows("roomy") + "-nsteps 20")));
    expectSameResults("roomy", "queued");

    // Checks during a run take memory long after it was admitted.
    EXPECT_TRUE(succeeds(
        mdrun(fmt::format("{}-nsteps 20 -verify -verifyevery 10 -maxmem {}", windows("checked"), 2 * mebibytes))));
}

TEST_F(Batches, BadSetUpsAreRefusedBeforeAnyMemberStarts) {
    const std::string flags = fill("run", "argon-100 argon-106");
    EXPECT_TRUE(failsWith(mdrun(flags + "absent"), "absent of -multidir does not exist"));
    EXPECT_TRUE(failsWith(mdrun(flags + "run/../run/0"), "twice"));
    EXPECT_TRUE(failsWith(mdrun(flags + "-g ../shared"), "would both write"));
    take("argon-100.tpr", "other/0/topol.tpr");
    EXPECT_TRUE(failsWith(mdrun("-multidir run/0 other/0 run/1 -cpo ../shared"), "run/1 and run/0 would both write"));
    EXPECT_TRUE(failsWith(mdrun(fill("run", "argon-100 water-refused")), "run/1/topol.tpr"));
    EXPECT_TRUE(failsWith(mdrun(fill("run", "argon-106 argon-100") + "-replex 10"), "rising temperature"));
    EXPECT_TRUE(failsWith(mdrun(fill("run", "argon-100 water-pull") + "-replex 10"), "the number of atoms"));
    EXPECT_TRUE(failsWith(mdrun(fill("run", "water water") + "-replex 10"), "ensemble temperature"));
    EXPECT_THAT(filesIn("run/0"), SizeIs(1));
}

TEST_F(Batches, AMemberThatHasLostItsCheckpointIsRefused) {
    const std::string flags = fill("run", "argon-100 argon-106") + "-nsteps 10";
    ASSERT_TRUE(succeeds(mdrun(flags)));
    ASSERT_EQ(std::remove("run/1/state.cpt"), 0);
    EXPECT_TRUE(failsWith(mdrun(flags), "run/1 has outputs and no checkpoint"));
}

TEST_F(Batches, ReplicasExchangeAlikeAcrossARestart) {
    for (const bool inWindows : {false, true}) {
        const std::string whole = fmt::format("whole-{}", inWindows);
        const std::string split = fmt::format("split-{}", inWindows);
        const auto flags = [&](const std::string& set) {
            return (inWindows ? windows(set) : ladder(set)) + "-replex 10 -reseed 3 ";
        };
        ASSERT_TRUE(succeeds(mdrun(flags(whole) + "-nsteps 80")));
        ASSERT_TRUE(succeeds(mdrun(flags(split) + "-maxh 1e-9")));
        ASSERT_EQ(io::readCheckpoint(split + "/3/state.cpt").step, 11);
        ASSERT_TRUE(succeeds(mdrun(flags(split) + "-nsteps 29")));
        ASSERT_TRUE(succeeds(mdrun(flags(split) + "-nsteps 40")));
        expectSameResults(whole, split);
        const std::vector<std::string> verdicts = linesStarting(whole + "/0/md.log", "Repl ex");
        EXPECT_THAT(verdicts, AllOf(SizeIs(7), Contains(HasSubstr(" x "))));
        EXPECT_EQ(linesStarting(split + "/2/md.log", "Repl ex"), verdicts);
        EXPECT_THAT(contentsOf(whole + "/1/md.log"),
                    AllOf(HasSubstr("Replica exchange at step 70 time 0.35000\n"),
                          HasSubstr("Repl  7 attempts, 4 odd, 3 even"), Not(HasSubstr("drift:"))));
    }
}

TEST_F(Batches, ReplicasThatACrashLeftOneCheckpointApartGoBackTogether) {
    const std::string exchange = "-replex 10 -reseed 3 -nsteps ";
    ASSERT_TRUE(succeeds(mdrun(ladder("whole") + exchange + "60")));
    for (int part = 0; part < 2; ++part) ASSERT_TRUE(succeeds(mdrun(ladder("crashed") + exchange + "20")));
    io::writeFile("crashed/2/state.cpt", contentsOf("crashed/2/state_prev.cpt"));
    ASSERT_TRUE(succeeds(mdrun(ladder("crashed") + exchange + "40")));
    expectSameResults("whole", "crashed");
}

TEST_F(Batches, TheCostOfSwappingWindowsIsTheChangeOfTheirUmbrellas) {
    // A window's potential differs from its neighbour's only by the umbrella, so with centres c and distances r,
    // dE = k (c1 - c0) (r1 - r0) / kT. The distances are those of step 11, where the checkpoint is.
    constexpr double kT = 0.8314462618;
    constexpr double tolerance = 5e-3;  // the log has four digits, and a potential of 1e3 kJ/mol has errors of 1e-3
    ASSERT_TRUE(succeeds(mdrun(windows("run") + "-replex 10 -reseed 3 -maxh 1e-9")));
    std::array<double, 2> distances{};
    for (const int member : {0, 1}) {
        const io::Checkpoint state = io::readCheckpoint(fmt::format("run/{}/state.cpt", member));
        distances.at(member) =
            norm(md::Box<double>::from(state.box, 3).nearestImage((state.x[1] - state.x[0]).as<double>()));
    }
    if (linesStarting("run/0/md.log", "Repl ex").at(0).starts_with("Repl ex  0 x"))
        std::swap(distances[0], distances[1]);
    const auto coordinate = [](const char* path) { return io::readTpr(path).pull.value().coordinates.at(0); };
    const pull::CoordinateSettings first = coordinate("run/0/topol.tpr");
    const double shift = coordinate("run/1/topol.tpr").initial - first.initial;
    const double cost = std::stod(wordsOf(linesStarting("run/0/md.log", "Repl 0 <-> 1").at(0)).at(6));
    EXPECT_NEAR(cost, first.forceConstant * shift * (distances[1] - distances[0]) / kT, tolerance);
}

TEST_F(Batches, EachReplicaKeepsItsTemperature) {
    // T scatters by T sqrt(2 / 3N) = 6%, and 10 ps hold about 10 independent values, so its mean is good to 2%.
    constexpr double relativeTolerance = 0.05;
    ASSERT_TRUE(succeeds(mdrun(ladder("run") + "-replex 20 -reseed 1 -nex 8 -nsteps 2000")));
    for (std::size_t member = 0; member < temperatures.size(); ++member) {
        const std::vector<double> values = energyTerm(fmt::format("run/{}/ener.edr", member), "Temperature");
        const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
        EXPECT_NEAR(mean / temperatures.at(member), 1, relativeTolerance);
    }
    EXPECT_THAT(linesStarting("run/0/md.log", "Accepted Exchanges:"), Contains(Not(HasSubstr("0 1 2 3"))));
}

TEST_F(Batches, ReplicasSwapAsOftenAsTheirOwnEnergiesAllow) {
    // A stop at a meeting leaves the configurations that were judged, after the swap. The energy file has their
    // potentials, so the cost (1 / kT0 - 1 / kT1) (U1 - U0) follows without the log.
    constexpr int meetings = 60;
    const std::string flags = fill("run", "argon-100 argon-119") + "-replex 10 -reseed 1 ";
    ASSERT_TRUE(succeeds(mdrun(flags + "-maxh 1e-9")));
    const auto swapped = [](const std::string& verdict) { return verdict.starts_with("Repl ex  0 x"); };
    const auto costs = [] {
        std::vector<double> values;
        for (const std::string& line : linesStarting("run/0/md.log", "Repl 0 <-> 1"))
            values.push_back(std::stod(wordsOf(line).at(6)));
        return values;
    };
    const double gap =
        energyTerm("run/1/ener.edr", "Potential").back() - energyTerm("run/0/ener.edr", "Potential").back();
    const double sign = swapped(linesStarting("run/0/md.log", "Repl ex").at(0)) ? -1 : 1;
    constexpr double printedCost = 5e-3;  // four digits, and potentials of 1e3 kJ/mol in floats
    EXPECT_NEAR(costs().at(0), sign * gap * (1. / 100 - 1. / 119) / md::boltzmann, printedCost);

    // Two replicas try at every other meeting. The swaps are a sum of independent draws.
    ASSERT_TRUE(succeeds(mdrun(flags + fmt::format("-nsteps {}", 20 * meetings))));
    double expected = 0;
    double variance = 0;
    for (const double cost : costs()) {
        const double chance = std::min(1.0, std::exp(-cost));
        expected += chance;
        variance += chance * (1 - chance);
    }
    const double allowed = 4 * std::sqrt(variance);
    EXPECT_NEAR(std::ranges::count_if(linesStarting("run/0/md.log", "Repl ex"), swapped), expected, allowed);
    EXPECT_LT(expected + allowed, meetings) << "the test could not tell if every swap were taken";
}

TEST_F(Batches, MembersWaitWhileNoMoreFilesCanBeOpen) {
    std::string inputs;
    for (int member = 0; member < 40; ++member) inputs += "umbrella-1 ";
    const std::string line = "ulimit -n 150; " + mdrunCommandLine(fill("many", inputs) + "-nsteps 1");
    for (int part = 0; part < 2; ++part) {
        const Ending ending = Child(line).wait();
        EXPECT_TRUE(succeeds(ending));
        EXPECT_THAT(ending.said, HasSubstr("limit on open files"));
    }
    EXPECT_EQ(energySteps("many/39/ener.edr").back(), 2);
}

#ifdef WAVEMD_MPIEXEC

std::string mdrunOnRanks(int ranks, const std::string& flags) { return onRanks(ranks, mdrunCommandLine(flags)); }

TEST_F(Batches, ASwapBetweenRanksGivesTheBitsOfOneOnTheDevice) {
    const std::string exchange = "-replex 10 -reseed 3 -nsteps 60";
    ASSERT_TRUE(succeeds(mdrun(ladder("one") + exchange)));
    ASSERT_TRUE(succeeds(Child(mdrunOnRanks(4, ladder("many") + exchange)).wait()));
    EXPECT_THAT(linesStarting("one/0/md.log", "Repl ex"), Contains(HasSubstr(" x ")));
    expectSameResults("one", "many");
}

TEST_F(Batches, RanksGiveTheBitsOfOneProcessAcrossARestart) {
    const std::string exchange = "-replex 10 -reseed 3 -nsteps ";
    ASSERT_TRUE(succeeds(mdrun(windows("one") + exchange + "60")));
    const Ending onTwo = Child(mdrunOnRanks(2, windows("many") + exchange + "30")).wait();
    ASSERT_TRUE(succeeds(onTwo));
    EXPECT_THAT(onTwo.said,
                AllOf(HasSubstr("Rank 0 runs many/0 to many/1"), HasSubstr("Rank 1 runs many/2 to many/3")));
    ASSERT_TRUE(succeeds(Child(mdrunOnRanks(4, windows("many") + exchange + "30")).wait()));
    expectSameResults("one", "many");
}

TEST_F(Batches, AFailingRankEndsTheJobOnlyIfOthersNeedIt) {
    const std::string flags = ladder("run") + "-nsteps 20 ";
    ASSERT_TRUE(succeeds(mdrun(flags)));
    plantClash("run/3");
    EXPECT_TRUE(failsWith(Child(mdrunOnRanks(4, flags + "-replex 10 -c coupled")).wait(), "In run/3: "));
    EXPECT_FALSE(io::fileExists("run/0/coupled.gro"));
    EXPECT_TRUE(failsWith(Child(mdrunOnRanks(2, flags + "-c free")).wait(), "run/3: FAILED"));
    EXPECT_TRUE(io::fileExists("run/0/free.gro") && io::fileExists("run/2/free.gro"));
}

#endif

}  // namespace
}  // namespace wavemd::test
