#include <fmt/core.h>

#include <csignal>

#include "base/error.hpp"
#include "cli/signals.hpp"
#include "gpu/device.hpp"
#include "io/safe_files.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Failures : public Sandbox {
protected:
    void SetUp() override {
        Sandbox::SetUp();
        take("argon-100.tpr", "md.tpr");
    }

    static std::string endlessRun(const std::string& flags) {
        return "exec " + mdrunCommandLine("-deffnm md -nsteps -1 " + flags);
    }
};

TEST_F(Failures, OneSignalStopsAtASearchStep) {
    for (const auto& [number, name] : {std::pair{SIGTERM, "TERM"}, {SIGINT, "INT"}}) {
        io::writeFile("md.log", "");
        Child run(endlessRun("-nstlist 25"));
        ASSERT_TRUE(appears("md.log", "Started mdrun"));
        run.signal({SIGUSR1, number});
        EXPECT_EQ(run.wait().exitCode, 1);
        EXPECT_THAT(contentsOf("md.log"),
                    AllOf(HasSubstr(fmt::format("Received the {} signal, stopping within 25 steps", name)),
                          HasSubstr("\nFinished mdrun")));
        EXPECT_EQ(io::readCheckpoint("md.cpt").step, energySteps("md.edr").back());
        EXPECT_EQ(io::readCheckpoint("md.cpt").step % 25, 0);
        EXPECT_FALSE(io::fileExists("md.gro"));
    }
}

TEST_F(Failures, TwoSignalsStopAtOnce) {
    Child run(endlessRun(""));
    ASSERT_TRUE(appears("md.log", "Started mdrun"));
    run.signal({SIGINT, SIGTERM});
    EXPECT_EQ(run.wait().exitCode, 2);
    EXPECT_EQ(io::readCheckpoint("md.cpt").step, energySteps("md.edr").back());
    EXPECT_THAT(contentsOf("md.log"), HasSubstr("\nFinished mdrun"));
}

TEST(StopSignalsDeathTest, TheThirdAborts) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto signalThrice = [] {
        const cli::SignalScope scope;
        cli::catchStopSignals();
        for (int count = 0; count < 3; ++count) static_cast<void>(std::raise(SIGTERM));
    };
    EXPECT_EXIT(signalThrice(), testing::KilledBySignal(SIGABRT), "");
}

TEST_F(Failures, TermKillsAMinimisation) {
    take("water-steep.tpr", "md.tpr");
    Child run(endlessRun(""));
    ASSERT_TRUE(appears("md.log", "Started mdrun"));
    run.signal({SIGTERM});
    EXPECT_EQ(run.wait().exitCode, 128 + SIGTERM);
}

TEST_F(Failures, ALiveRunKeepsASecondOneOut) {
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 10")));
    const Child live(endlessRun("-cpi"));
    ASSERT_TRUE(appears("md.log", "Restarting from checkpoint"));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi"), "md.log is locked"));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi not-yet-written"), "md.log is locked"));
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -nobackup"), "md.log is locked"));
}

TEST_F(Failures, AFullDiskNamesTheFileAndLeavesTheCheckpointUsable) {
    take("water-pull.tpr", "md.tpr");
    // 120 blocks of 512 bytes hold the checkpoint and two frames of the .trr.
    EXPECT_TRUE(failsWith(Child("ulimit -f 120; " + endlessRun("-cpt 0 -nstlist 10")).wait(), "md.trr"));
    EXPECT_EQ(io::readCheckpoint("md.cpt").step, 40);
    EXPECT_FALSE(io::fileExists("md.gro"));
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -nsteps 20")));
    EXPECT_THAT(frameSteps("md.trr"), testing::ElementsAre(0, 20, 40, 60));
}

TEST_F(Failures, ACheckpointThatCannotBeWrittenLeavesTheOldOne) {
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 10")));
    const std::string checkpoint = contentsOf("md.cpt");
    take("argon-100.tpr", "md.cpt.new/in-the-way");
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi -nsteps 10 -c end"), "md.cpt"));
    EXPECT_EQ(contentsOf("md.cpt"), checkpoint);
    EXPECT_FALSE(io::fileExists("end.gro"));
}

TEST_F(Failures, ABlowUpNamesTheStepAndKeepsTheCheckpoint) {
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 10 -c first")));
    editCheckpoint("md", [](io::Checkpoint& checkpoint) { checkpoint.x[1] = checkpoint.x[0] + Float3{1e-3F, 0, 0}; });
    const std::string checkpoint = contentsOf("md.cpt");
    const Ending ending = mdrun("-deffnm md -cpi -cpt 0");
    EXPECT_TRUE(failsWith(ending, "atom"));
    EXPECT_THAT(ending.said, ContainsRegex("Fatal error:\n.*[Ss]tep 1[0-9]"));
    EXPECT_THAT(contentsOf("md.log"), AllOf(HasSubstr("Fatal error:"), Not(HasSubstr("Finished mdrun"))));
    EXPECT_EQ(contentsOf("md.cpt"), checkpoint);
    EXPECT_FALSE(io::fileExists("md.gro"));
}

TEST_F(Failures, TheFramesBeforeABlowUpAreWritten) {
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 10")));
    editCheckpoint("md", [](io::Checkpoint& checkpoint) {
        constexpr float timeStep = 0.005F;
        checkpoint.v[1] = (checkpoint.x[0] + Float3{0.01F, 0, 0} - checkpoint.x[1]) / timeStep;  // a clash at step 11
    });
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -cpi -nstlist 10"), "At step 11"));
    EXPECT_THAT(energySteps("md.edr"), testing::ElementsAre(0, 10));
}

TEST_F(Failures, ALackOfDeviceMemoryEndsTheSetUp) {
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -maxmem 0.001"), "memory"));
    EXPECT_THAT(filesIn("."), testing::UnorderedElementsAre("md.tpr", "md.log"));
    EXPECT_THAT(contentsOf("md.log"), HasSubstr("Fatal error:"));
}

TEST_F(Failures, OnlyAutoFallsBackToTheCpu) {
    if (gpu::gpuCount() > 0) GTEST_SKIP() << "this machine has a GPU";
    EXPECT_TRUE(failsWith(runLine("mdrun -deffnm md -nb gpu"), "GPU"));
    const Ending ending = runLine("mdrun -deffnm md -nsteps 0 -nt 1");
    EXPECT_TRUE(succeeds(ending));
    EXPECT_THAT(ending.said, HasSubstr("Running on the CPU."));
}

}  // namespace
}  // namespace wavemd::test
