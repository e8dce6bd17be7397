#include <fmt/core.h>

#include <cstdio>

#include "io/edr.hpp"
#include "io/safe_files.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::SizeIs;

class Restarts : public Sandbox {
protected:
    /// 20 of the 200 steps of a cheap system with pulling.
    void runFirstPart() {
        take("umbrella-1.tpr", "md.tpr");
        ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -nsteps 20")));
    }
};

class SplitRun : public Sandbox, public testing::WithParamInterface<const char*> {};

TEST_P(SplitRun, EqualsTheUnbrokenRunBitForBit) {
    const auto run = [this](const std::string& folder, int steps) {
        take(GetParam(), folder + "/md.tpr");
        return mdrun(
            fmt::format("-deffnm {}/md -cpi -reprod -nstlist 10 -xvg none -nobackup -nsteps {}", folder, steps));
    };
    ASSERT_TRUE(succeeds(run("whole", 50)));
    for (const int steps : {20, 20, 10}) ASSERT_TRUE(succeeds(run("split", steps)));
    for (const std::string& name : filesIn("whole")) {
        if (name == "md.log" || name == "md.cpt" || name == "md.wavemd") continue;
        EXPECT_TRUE(sameFiles("whole/" + name, "split/" + name));
    }
    const io::Checkpoint whole = io::readCheckpoint("whole/md.cpt");
    const io::Checkpoint split = io::readCheckpoint("split/md.cpt");
    EXPECT_TRUE(whole.x == split.x && whole.v == split.v && whole.box == split.box);
    EXPECT_EQ(whole.energies.totalSums, split.energies.totalSums);
    EXPECT_EQ(whole.energies.totalSteps, split.energies.totalSteps);
}

INSTANTIATE_TEST_SUITE_P(Couplings, SplitRun,
                         testing::Values("water-pull.tpr", "water-nose-hoover.tpr", "water-verlet.tpr",
                                         "alchemy/alchemy-window.tpr", "alchemy/alchemy-growth.tpr",
                                         "alchemy/alchemy-walk.tpr", "alchemy/alchemy-histograms.tpr",
                                         "awh/awh-umbrella.tpr"));

TEST_F(Restarts, DeffnmAppendsToThePullFilesAndCutsTheLog) {
    runFirstPart();
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -nsteps 15")));
    for (const char* name : {"md_pullx.xvg", "md_pullf.xvg"}) {
        std::vector<double> times;
        for (const std::vector<double>& row : rowsOf(name)) times.push_back(row.at(0));
        EXPECT_THAT(times, ElementsAre(0, 0.05, 0.1, 0.15));
        EXPECT_THAT(linesStarting(name, "# Written"), SizeIs(1));
    }
    EXPECT_THAT(energySteps("md.edr"), ElementsAre(0, 10, 20, 30, 35));
    EXPECT_THAT(linesStarting("md.log", "Started mdrun"), SizeIs(2));
    EXPECT_THAT(linesStarting("md.log", "Finished mdrun"), SizeIs(1));
    EXPECT_THAT(contentsOf("md.log"), HasSubstr("Statistics over 36 steps using 8 frames"));
    EXPECT_EQ(io::readCheckpoint("md_prev.cpt").step, 20);
    EXPECT_EQ(io::readCheckpoint("md.cpt").simulationPart, 2);
}

TEST_F(Restarts, LongerFilesAreCutBackToThePreviousCheckpoint) {
    take("water-pull.tpr", "md.tpr");
    const std::string flags = "-deffnm md -reprod -nstlist 10 -nsteps 20 ";
    ASSERT_TRUE(succeeds(mdrun(flags)));
    ASSERT_TRUE(succeeds(mdrun(flags + "-cpi")));
    const std::vector<std::string> names = wordsOf("md.edr md.xtc md.trr md_pullx.xvg md_pullwork.xvg");
    for (const std::string& name : names) {
        io::writeFile(name + ".whole", contentsOf(name));
        io::OutputFile(name, io::OutputFile::Mode::append).write("half a frame");
    }
    ASSERT_TRUE(succeeds(mdrun(flags + "-cpi md_prev")));
    for (const std::string& name : names) EXPECT_TRUE(sameFiles(name, name + ".whole"));
}

TEST_F(Restarts, ShorterAlteredMissingOrRenamedFilesAreRefusedAndNoneIsTouched) {
    runFirstPart();
    const std::string log = contentsOf("md.log");
    std::string energies = contentsOf("md.edr");
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi -e other"), "lists the output md.edr"));
    energies[energies.size() / 2] ^= 1;
    io::writeFile("md.edr", energies);
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi"), "md.edr: its checksum"));
    io::writeFile("md.edr", energies.substr(0, 100));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi"), "md.edr: it has 100 bytes"));
    ASSERT_EQ(std::remove("md.edr"), 0);
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi"), "-noappend"));
    EXPECT_EQ(contentsOf("md.log"), log);
    EXPECT_TRUE(succeeds(mdrun("-deffnm md -cpi -noappend -nsteps 10")));
    EXPECT_THAT(energySteps("md.part0002.edr"), ElementsAre(20, 30));
}

TEST_F(Restarts, ABadCheckpointIsRefused) {
    runFirstPart();
    take("water.tpr", "other.tpr");
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi -s other"), "md.cpt"));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi absent -append"), "absent.cpt does not exist"));
    io::writeFile("cut.cpt", contentsOf("md.cpt").substr(0, 3000));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi cut"), "cut.cpt"));
    io::writeFile("md.wavemd", contentsOf("md.wavemd").substr(0, 50));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi"), "md.wavemd is damaged"));
    ASSERT_EQ(std::remove("md.wavemd"), 0);
    editCheckpoint("md", [](io::Checkpoint& checkpoint) { checkpoint.step = 201; });
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi"), "beyond the last step"));
}

TEST_F(Restarts, AFinishedRunWritesItsStructureAgain) {
    runFirstPart();
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi")));
    const std::string checkpoint = contentsOf("md.cpt");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -c again")));
    EXPECT_TRUE(sameFiles("md.gro", "again.gro"));
    EXPECT_EQ(contentsOf("md.cpt"), checkpoint);
    EXPECT_THAT(energySteps("md.edr"), SizeIs(21));
}

TEST_F(Restarts, NoappendNumbersEveryPart) {
    take("umbrella-1.tpr", "md.tpr");
    for (const char* flag : {"-noappend", "-noappend", ""}) {
        ASSERT_TRUE(succeeds(mdrun(fmt::format("-deffnm md -cpi -nsteps 10 {}", flag))));
    }
    EXPECT_THAT(filesIn("."), IsSupersetOf(wordsOf("md.part0001.log md.part0002.gro md.part0003_pullx.xvg md.cpt")));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi -append"), "ran with -noappend"));
}

TEST_F(Restarts, CpnumKeepsEveryCheckpointAndANegativeCptNone) {
    take("argon-100.tpr", "md.tpr");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 25 -cpt -1")));
    EXPECT_FALSE(io::fileExists("md.cpt"));
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 25 -nstlist 10 -cpt 0 -cpnum")));
    for (const int step : {10, 20, 25}) EXPECT_EQ(io::readCheckpoint(fmt::format("md_step{}.cpt", step)).step, step);
    EXPECT_FALSE(io::fileExists("md_step0.cpt"));
}

TEST_F(Restarts, MaxhStopsAtASearchStepWithACheckpointAndNoStructure) {
    take("argon-100.tpr", "md.tpr");
    for (const int step : {15, 30}) {
        ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -nstlist 15 -maxh 1e-9 -noconfout")));
        EXPECT_EQ(io::readCheckpoint("md.cpt").step, step);
    }
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -nstlist 15 -maxh 1e-9")));
    EXPECT_FALSE(io::fileExists("md.gro"));
    EXPECT_THAT(energySteps("md.edr"), ElementsAre(0, 10, 20, 30, 40, 45));
    EXPECT_THAT(linesStarting("md.log", "Finished mdrun"), SizeIs(1));
}

TEST_F(Restarts, StepsBeyond32BitsStayExact) {
    constexpr std::int64_t start = 2'147'483'640;
    runFirstPart();
    editCheckpoint("md", [](io::Checkpoint& checkpoint) { checkpoint.step = start; });
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -noappend -nsteps 25")));
    EXPECT_THAT(energySteps("md.part0002.edr"), ElementsAre(start, start + 10, start + 20, start + 25));
    EXPECT_DOUBLE_EQ(io::readEdr("md.part0002.edr").frames[2].time, 10737418.3);
    EXPECT_EQ(rowsOf("md.part0002_pullx.xvg").back().at(0), 10737418.3);
    EXPECT_EQ(io::readCheckpoint("md.cpt").step, start + 25);
    EXPECT_THAT(contentsOf("md.part0002.log"), HasSubstr("     2147483660   10737418.30000\n"));
}

TEST_F(Restarts, ACheckpointOfGromacsGivesTheEnergiesThatGromacsHadThere) {
    // The step is computed again from the same state: 2e-4 of the largest term, and of the virial's pressure.
    constexpr double tolerance = 2;
    take("water-nose-hoover.tpr", "md.tpr");
    take("water-nose-hoover.cpt", "md.cpt");
    take("water-nose-hoover.edr", "gmx.edr");
    const Ending ending = mdrun("-deffnm md -cpi -noappend -notunepme");
    ASSERT_TRUE(succeeds(ending));
    EXPECT_THAT(ending.said, Not(HasSubstr("by wavemd")));
    for (const char* term : {"Potential", "Kinetic En.", "Conserved En.", "Pressure"}) {
        EXPECT_NEAR(energyTerm("md.part0002.edr", term).at(0), energyTerm("gmx.edr", term).back(), tolerance) << term;
    }
}

TEST_F(Restarts, AChainSurvivesSigkill) {
    EXPECT_TRUE(succeeds(
        Child(fmt::format("exec '{}/scripts/kill-chain' '{}' --kills 12", projectRoot(), WAVEMD_PROGRAM)).wait()));
}

}  // namespace
}  // namespace wavemd::test
