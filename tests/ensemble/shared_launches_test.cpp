#include <filesystem>

#include "ensemble/batches.hpp"
#include "gpu/device.hpp"

// Batches on a back end whose members share their launches: the GPU, or else an emulator.
namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

class SharedLaunches : public Batches {
protected:
    static Ending run(const std::string& flags) {
        static const bool hasGpu = gpu::availableDevices().front() == gpu::DeviceKind::gpu;
        return runLine(fmt::format("mdrun -backend {} -noverify -ntomp 1 {}", hasGpu ? "gpu" : "emulator32", flags));
    }

    /// Runs the inputs as one batch, and each as a batch of one, which shares nothing.
    void expectBitsOfRunsAlone(const std::string& inputs, const std::string& flags) const {
        ASSERT_TRUE(succeeds(run(fill("batch", inputs) + flags)));
        fill("alone", inputs);
        for (const std::string& member : filesIn("alone"))
            ASSERT_TRUE(succeeds(run(fmt::format("{}-multidir alone/{} {}", repeatable, member, flags))));
        expectSameResults("alone", "batch");
    }
};

TEST_F(SharedLaunches, LeaveMembersOfAnyKindTheBitsThatTheyGiveAlone) {
    expectBitsOfRunsAlone("water-pull water-steep argon-100 water water-verlet umbrella-2 tip4p", "-nsteps 12");
}

TEST_F(SharedLaunches, LeaveReplayedStepsTheirBits) {
    expectBitsOfRunsAlone("umbrella-1 umbrella-2 umbrella-3 umbrella-4 argon-100", "-nsteps 120");
}

TEST_F(SharedLaunches, ServeMoreMembersThanTwoLaunchesHold) {
    constexpr int members = 35;
    std::string inputs;
    for (int member = 0; member < members; ++member) inputs += "umbrella-2 ";
    ASSERT_TRUE(succeeds(run(fill("many", inputs) + "-nsteps 3")));
    for (int member = 1; member < members; ++member)
        EXPECT_TRUE(sameFiles("many/0/confout.gro", fmt::format("many/{}/confout.gro", member)));
}

TEST_F(SharedLaunches, LetAMemberBlowUpAlone) {
    for (const char* set : {"sound", "run"}) ASSERT_TRUE(succeeds(run(ladder(set) + "-nsteps 10")));
    plantClash("run/1");
    EXPECT_THAT(run(ladder("run") + "-nsteps 20").said,
                AllOf(HasSubstr("run/1: FAILED"), HasSubstr("run/3: complete")));
    ASSERT_TRUE(succeeds(run(ladder("sound") + "-nsteps 20")));
    EXPECT_TRUE(sameFiles("sound/3/confout.gro", "run/3/confout.gro"));
}

TEST_F(SharedLaunches, TakeInMembersThatHaveWaitedForMemory) {
    ASSERT_TRUE(succeeds(run(windows("roomy") + "-nsteps 5")));
    Ending ending{1, ""};
    for (double mebibytes = 0.3; ending.exitCode != 0 && mebibytes < 100; mebibytes *= 1.5) {
        std::filesystem::remove_all("queued");
        ending = run(fmt::format("{}-nsteps 5 -maxmem {}", windows("queued"), mebibytes));
    }
    EXPECT_THAT(ending.said, HasSubstr("wait for their turn"));
    expectSameResults("roomy", "queued");
}

TEST_F(SharedLaunches, ExchangeReplicasAlikeAcrossARestart) {
    for (const bool inWindows : {false, true}) {
        const std::string whole = fmt::format("whole-{}", inWindows);
        const std::string split = fmt::format("split-{}", inWindows);
        const auto flags = [&](const std::string& set) {
            return (inWindows ? windows(set) : ladder(set)) + "-replex 10 -reseed 3 ";
        };
        ASSERT_TRUE(succeeds(run(flags(whole) + "-nsteps 40")));
        ASSERT_TRUE(succeeds(run(flags(split) + "-maxh 1e-9")));
        ASSERT_TRUE(succeeds(run(flags(split) + "-nsteps 29")));
        expectSameResults(whole, split);
        EXPECT_THAT(linesStarting(whole + "/0/md.log", "Repl ex"), Contains(HasSubstr(" x ")));
    }
}

}  // namespace
}  // namespace wavemd::test
