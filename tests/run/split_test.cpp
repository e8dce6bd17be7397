// One system on several ranks.
#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "io/safe_files.hpp"
#include "support/sandbox.hpp"

#ifdef WAVEMD_MPIEXEC

namespace wavemd::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::SizeIs;

class Split : public Sandbox {
protected:
    static Ending splitRun(int ranks, const std::string& flags) {
        return Child(onRanks(ranks, mdrunCommandLine(flags))).wait();
    }

    static std::size_t fatalErrorsIn(const Ending& ending) {
        io::writeFile("said", ending.said);
        return linesStarting("said", "Fatal error:").size();
    }
};

TEST_F(Split, EachShapeGivesTheEnergiesOfOneRank) {
    take("peptide.tpr", "topol.tpr");
    ASSERT_TRUE(succeeds(mdrun("-nsteps 20 -nstlist 5 -e one")));
    for (const auto& [ranks, shape] :
         {std::pair{2, ""}, {3, "-dd 1 1 3"}, {4, "-dd 2 2 1"}, {4, "-dd 2 1 1 -npme 2"}}) {
        ASSERT_TRUE(succeeds(splitRun(ranks, fmt::format("-nsteps 20 -nstlist 5 -e many {}", shape)))) << shape;
        EXPECT_THAT(contentsOf("md.log"), HasSubstr(fmt::format("split over {} ranks", ranks)));
        // One pair that is lost or doubled is worth 1 kJ/mol or more.
        for (const char* term : {"Potential", "Kinetic En."})
            EXPECT_THAT(energyTerm("many.edr", term), Pointwise(DoubleNear(0.3), energyTerm("one.edr", term))) << shape;
    }
}

TEST_F(Split, RepeatsAcrossARestartAndGoesOnWithAnyNumberOfRanks) {
    for (const char* name : {"whole.tpr", "parts.tpr"}) take("water-pull.tpr", name);
    const std::string flags = "-reprod -nstlist 10 -xvg none -cpi -deffnm ";
    ASSERT_TRUE(succeeds(splitRun(3, flags + "whole -nsteps 40")));
    for (int part = 0; part < 2; ++part) ASSERT_TRUE(succeeds(splitRun(3, flags + "parts -nsteps 20")));
    for (const char* ending : {".gro", "_pullx.xvg"})
        EXPECT_TRUE(sameFiles(fmt::format("whole{}", ending), fmt::format("parts{}", ending)));

    ASSERT_TRUE(succeeds(mdrun(flags + "whole -nsteps 10")));
    ASSERT_TRUE(succeeds(splitRun(2, flags + "parts -nsteps 10")));
    EXPECT_NEAR(energyTerm("parts.edr", "Potential").back(), energyTerm("whole.edr", "Potential").back(), 0.1);
}

/// Atoms of this liquid cross the borders all the time. One rank computes the energy of each part's end again.
TEST_F(Split, NoPairIsLostOrDoubledAsAtomsCrossBorders) {
    take("argon-119.tpr", "md.tpr");
    for (int part = 0; part < 2; ++part) {
        ASSERT_TRUE(succeeds(splitRun(4, "-deffnm md -cpi -nsteps 619 -nstlist 20 -dd 2 1 2")));
        std::filesystem::copy("md.cpt", "again.cpt", std::filesystem::copy_options::overwrite_existing);
        ASSERT_TRUE(succeeds(mdrun("-s md -deffnm again -cpi -noappend -nsteps 0")));
        EXPECT_NEAR(energyTerm("md.edr", "Potential").back(),
                    energyTerm(fmt::format("again.part000{}.edr", part + 2), "Potential").back(), 0.02);
    }
}

TEST_F(Split, MembersOfAnEnsembleMayHaveSeveralRanks) {
    for (const char* set : {"one", "many"}) {
        take("argon-100.tpr", fmt::format("{}/0/topol.tpr", set));
        take("argon-106.tpr", fmt::format("{}/1/topol.tpr", set));
    }
    const std::string flags = "-nsteps 60 -replex 10 -reseed 3 -multidir ";
    ASSERT_TRUE(succeeds(mdrun(flags + "one/0 one/1")));
    ASSERT_TRUE(succeeds(splitRun(4, flags + "many/0 many/1")));
    EXPECT_THAT(contentsOf("many/1/md.log"), HasSubstr("split over 2 ranks"));
    EXPECT_EQ(linesStarting("many/0/md.log", "Repl ex"), linesStarting("one/0/md.log", "Repl ex"));
    EXPECT_NEAR(energyTerm("many/1/ener.edr", "Potential").back(), energyTerm("one/1/ener.edr", "Potential").back(),
                0.02);
    EXPECT_TRUE(failsWith(splitRun(3, flags + "many/0 many/1"), "a multiple of 2"));
}

TEST_F(Split, AFailureEndsAllRanksWithOneMessage) {
    take("argon-100.tpr", "md.tpr");
    for (const auto& [flags, cause] : {std::pair{"-dd 3 1 1", "does not make the 2 domains"},
                                       {"-dd 1 1 2 -npme 2", "leaves none"},
                                       {"-npme 1", "has no PME"},
                                       {"-s absent", "absent.tpr"},
                                       {"-nsteps x", "needs an integer"}}) {
        const Ending ending = splitRun(2, fmt::format("-deffnm md {}", flags));
        EXPECT_TRUE(failsWith(ending, cause));
        EXPECT_EQ(fatalErrorsIn(ending), 1) << ending.said;
    }

    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 20")));
    editCheckpoint("md", [](io::Checkpoint& state) { state.v.back() = {1e4F, 0, 0}; });
    const std::string checkpoint = contentsOf("md.cpt");
    const Ending ending = splitRun(2, "-deffnm md -cpi -nsteps 20");
    EXPECT_TRUE(failsWith(ending, "At step 20"));
    EXPECT_EQ(fatalErrorsIn(ending), 1) << ending.said;
    EXPECT_EQ(contentsOf("md.cpt"), checkpoint);
    EXPECT_TRUE(io::fileExists("step20b.pdb") && io::fileExists("step20c.pdb"));
}

TEST_F(Split, ASmallSystemTakesAFewRanksAndSaysHowMany) {
    take("small.tpr", "topol.tpr");
    EXPECT_TRUE(succeeds(splitRun(4, "-nsteps 5")));
    EXPECT_TRUE(failsWith(splitRun(11, "-nsteps 5"), "ranks fit"));
}

TEST_F(Split, ASignalToOneRankStopsAllAndALostRankEndsAll) {
    take("argon-100.tpr", "md.tpr");
    for (const int number : {SIGTERM, SIGKILL}) {
        std::filesystem::remove("md.log");
        Child run(onRanks(2, "sh -c 'echo $$ >process$OMPI_COMM_WORLD_RANK; exec \"$@\"' - " +
                                 mdrunCommandLine("-deffnm md -nsteps -1")));
        ASSERT_TRUE(appears("md.log", "Started mdrun"));
        kill(std::stoi(contentsOf("process1")), number);
        EXPECT_NE(run.wait().exitCode, 0);
        EXPECT_THAT(linesStarting("md.log", "Writing checkpoint"), SizeIs(number == SIGTERM ? 1 : 0));
    }
    EXPECT_TRUE(succeeds(mdrun("-deffnm md -cpi -noappend -nsteps 1")));
}

TEST_F(Split, RanksThatNameDifferentFilesAreSeparateRuns) {
    take("argon-100.tpr", "a.tpr");
    const auto farm = [](const std::string& first, const std::string& second) {
        const auto task = [](const std::string& flags) { return mdrunCommandLine(flags + " -nsteps 10"); };
        return Child(onRanks(1, task(first) + " : -n 1 " + task(second))).wait();
    };
    EXPECT_TRUE(failsWith(farm("-deffnm a", "-deffnm b"), "b.tpr"));
    EXPECT_TRUE(io::fileExists("a.gro"));
    take("argon-106.tpr", "b.tpr");
    ASSERT_TRUE(succeeds(farm("-deffnm a", "-deffnm b")));
    EXPECT_NE(contentsOf("a.gro"), contentsOf("b.gro"));
    EXPECT_TRUE(failsWith(farm("-deffnm a", "-deffnm b -e a"), "some of the same files"));
}

}  // namespace
}  // namespace wavemd::test

#endif
