// What scripts and schedulers rely on.
#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "io/safe_files.hpp"
#include "io/tpr.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Scripting : public Sandbox {
protected:
    /// The exit code, and then the state and the step of each run.
    static std::string statusOf(const std::string& flags) {
        std::string summary = std::to_string(runLine("status -json status.json " + flags).exitCode);
        const nlohmann::json report = nlohmann::json::parse(contentsOf("status.json"));
        for (const nlohmann::json& run : report["runs"])
            summary += fmt::format(", {} {}", run["state"].get<std::string>(), run["step"].get<int>());
        return summary;
    }

    static Ending inShell(const std::string& variables, const std::string& line) {
        return Child(fmt::format("export {}; exec '{}' {}", variables, WAVEMD_PROGRAM, line)).wait();
    }
};

TEST_F(Scripting, StatusFollowsARunFromItsStartToItsEnd) {
    take("peptide.tpr", "md.tpr");
    EXPECT_EQ(statusOf("-deffnm md"), "3, stopped 0");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 20")));
    EXPECT_EQ(statusOf("-deffnm md"), "0, complete 20");

    // As after gmx convert-tpr, the input is newer than the final structure, and asks for more.
    std::filesystem::last_write_time("md.tpr",
                                     std::filesystem::last_write_time("md.log") + std::chrono::milliseconds(1));
    EXPECT_EQ(statusOf("-deffnm md"), "3, stopped 20");
    const nlohmann::json run = nlohmann::json::parse(contentsOf("status.json"))["runs"][0];
    EXPECT_EQ(run["target"], 1000);
    EXPECT_NEAR(run["seconds_left"].get<double>() * run["ns_per_day"].get<double>(), 980 * 2e-6 * 86400, 1e-3);

    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -noappend -nsteps 10")));
    EXPECT_EQ(statusOf("-deffnm md"), "0, complete 30");
}

TEST_F(Scripting, StatusTellsLiveRunsFromKilledAndFailedOnes) {
    take("argon-100.tpr", "a/topol.tpr");
    take("water-steep.tpr", "b/topol.tpr");
    Child live("cd a; exec " + mdrunCommandLine("-nsteps -1"));
    ASSERT_TRUE(appears("a/md.log", "Started mdrun"));
    EXPECT_THAT(statusOf("-multidir a b"), AllOf(HasSubstr("3, running"), HasSubstr("stopped 0")));
    live.signal({SIGKILL});
    live.wait();
    EXPECT_EQ(statusOf("-multidir a"), "3, stopped 0");

    ASSERT_TRUE(succeeds(mdrun("-multidir a b -nsteps 5")));
    EXPECT_EQ(statusOf("-multidir a b"), "0, complete 5, complete 5");
    io::writeFile("a/state.tpr", contentsOf("a/topol.tpr"));
    editCheckpoint("a/state", [](io::Checkpoint& state) { state.v[0] = {1e4F, 0, 0}; });
    EXPECT_EQ(mdrun("-multidir a -cpi").exitCode, 1);
    EXPECT_EQ(statusOf("-multidir a b c"), "1, failed 5, complete 5, failed 0");
}

TEST_F(Scripting, ADryRunJudgesTheInputAndWritesNothing) {
    take("peptide.tpr", "good.tpr");
    take("water-refused.tpr", "bad.tpr");
    const Ending good = inShell("A=", "mdrun -deffnm good -dryrun -backend gpu >&2");
    EXPECT_TRUE(succeeds(good));
    EXPECT_THAT(good.said, AllOf(HasSubstr("good.tpr is supported: 1668 atoms"), HasSubstr("MiB on the device")));
    const int mebibytes = std::stoi(good.said.substr(good.said.find("about ") + std::string("about ").size()));
    EXPECT_TRUE(failsWith(mdrun("-deffnm bad -dryrun"), "does not support"));
    EXPECT_THAT(filesIn("."), ElementsAre("bad.tpr", "child.err", "good.tpr"));
    EXPECT_TRUE(succeeds(mdrun(fmt::format("-deffnm good -nsteps 10 -maxmem {}", 1.2 * mebibytes))));
    EXPECT_TRUE(failsWith(mdrun(fmt::format("-deffnm good -nsteps 10 -maxmem {}", 0.5 * mebibytes)), "memory"));
}

TEST_F(Scripting, WhatAsksForAGpuDoesNotRunOnTheCpu) {
    take("argon-100.tpr", "topol.tpr");
    const std::string hidden = "CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1";
    for (const char* task : {"pme", "bonded", "update"}) {
        EXPECT_TRUE(failsWith(inShell(hidden, fmt::format("mdrun -nsteps 1 -{} gpu", task)), "GPU"));
        EXPECT_TRUE(succeeds(inShell(hidden, fmt::format("mdrun -nsteps 1 -nb cpu -{} gpu", task))));
    }
    EXPECT_TRUE(failsWith(inShell(hidden + " GMX_GPU_ID=7", "mdrun -nsteps 1"), "names GPU 7"));
    EXPECT_TRUE(failsWith(inShell(hidden + " GMX_GPU_ID=7", "mdrun -nsteps 1 -gpu_id 5"), "names GPU 5"));

    for (const char* name : {"old.json", "old.xml"}) io::writeFile(name, "right");
    EXPECT_EQ(inShell(hidden, "verify -backend gpu -json old.json -junit old.xml").exitCode, 1);
    EXPECT_THAT(contentsOf("old.json"), AllOf(HasSubstr(R"("verdict": "not tested")"), HasSubstr(R"("date": "2)")));
    EXPECT_THAT(contentsOf("old.xml"), AllOf(HasSubstr(R"(errors="1")"), HasSubstr("timestamp=")));
}

TEST_F(Scripting, TasksThatNoMpiJoinsRunAloneUnlessTheyShareFiles) {
    for (const char* name : {"a.tpr", "b.tpr"}) take("argon-100.tpr", name);
    const std::string step = "SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=";
    const std::string line = "mdrun -backend cpu -nsteps 1 -deffnm ";
    EXPECT_TRUE(succeeds(inShell(step + "0", line + "a")));
    EXPECT_TRUE(succeeds(inShell(step + "1", line + "b")));
    EXPECT_TRUE(succeeds(inShell(step + "0", line + "a -cpi")));
    EXPECT_TRUE(failsWith(inShell(step + "1", line + "a"), "Another task also writes a.log"));
    EXPECT_FALSE(io::fileExists("a.log.lock"));
}

TEST_F(Scripting, ABlowUpLeavesTheStructuresOnEitherSideOfIt) {
    take("argon-100.tpr", "md.tpr");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 20")));
    editCheckpoint("md", [](io::Checkpoint& state) { state.v[0] = {1e4F, 0, 0}; });
    for (const char* backend : {"cpu", "emulator", "reference"}) {
        const Ending ending = runLine(fmt::format("mdrun -deffnm md -cpi -nsteps 20 -nobackup -backend {}", backend));
        EXPECT_TRUE(failsWith(ending, "of step 20, to step20b.pdb")) << backend;
        const std::vector<std::string> sound = linesStarting("step20b.pdb", "ATOM");
        const std::vector<std::string> broken = linesStarting("step20c.pdb", "ATOM");
        ASSERT_EQ(sound.size(), broken.size());
        const auto xOf = [](const std::string& line) { return std::stod(line.substr(30, 8)); };
        EXPECT_NEAR(xOf(broken.at(0)) - xOf(sound.at(0)), 10 * 1e4 * io::readTpr("md.tpr").system.settings.timeStep,
                    0.1)
            << backend;
        EXPECT_NEAR(xOf(sound.at(1)), xOf(broken.at(1)), 0.1) << backend;
    }
}

TEST_F(Scripting, TheLogSaysWhatRanWhere) {
    take("peptide.tpr", "topol.tpr");
    ASSERT_TRUE(succeeds(runLine("mdrun -nsteps 0")));
    EXPECT_THAT(contentsOf("md.log"),
                AllOf(HasSubstr("\nCommit: "), HasSubstr("\nExecutable:   /"),
                      HasSubstr(std::filesystem::current_path().string()), HasSubstr("Brand: "),
                      HasSubstr("System total charge: 0.000\n"), HasSubstr("motion removal:\n  0:  rest\n"),
                      Not(HasSubstr("\nRunning on the"))));
}

TEST_F(Scripting, TheShimSendsEachCommandToItsProgram) {
    take("argon-100.tpr", "good.tpr");
    take("water-refused.tpr", "bad.tpr");
    std::filesystem::create_directory("real");
    io::writeFile("real/gmx", "#!/bin/sh\necho \"GROMACS got $# words: $*\" >&2\n");
    std::filesystem::permissions("real/gmx", std::filesystem::perms::owner_all);
    const auto gmx = [&](const std::string& variables, const std::string& words) {
        return Child(
                   fmt::format("export WAVEMD='{0}' PATH='{1}/share/shim:{1}/share/shim':$PWD/real:$PATH {2}; gmx {3}",
                               WAVEMD_PROGRAM, projectRoot(), variables, words))
            .wait();
    };
    EXPECT_EQ(gmx("", "-quiet grompp -f 'a b' mdrun").said, "GROMACS got 5 words: -quiet grompp -f a b mdrun\n");
    EXPECT_TRUE(succeeds(gmx("WAVEMD_FALLBACK=1", "-nobackup -nocopyright mdrun -deffnm good -nsteps 1")));
    EXPECT_THAT(contentsOf("good.log"), HasSubstr("wavemd"));
    EXPECT_TRUE(failsWith(gmx("", "mdrun -deffnm bad"), "does not support"));
    EXPECT_THAT(gmx("WAVEMD_FALLBACK=1", "mdrun -deffnm bad").said,
                AllOf(HasSubstr("Handing this run to GROMACS"), HasSubstr("GROMACS got 3 words")));
    EXPECT_TRUE(failsWith(gmx("WAVEMD_FALLBACK=1", "mdrun -deffnm absent"), "absent.tpr"));
}

}  // namespace
}  // namespace wavemd::test
