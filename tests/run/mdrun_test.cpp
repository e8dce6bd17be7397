#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "base/stopwatch.hpp"
#include "cli/commands.hpp"
#include "io/edr.hpp"
#include "io/safe_files.hpp"
#include "io/trajectory.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pointwise;
using testing::SizeIs;
using testing::UnorderedElementsAreArray;

// Two single-precision engines agree to 1e-4 of the Coulomb energy, which is 1e4 kJ/mol in these 216 waters.
constexpr double waterEnergyTolerance = 1;

using Mdrun = Sandbox;

TEST_F(Mdrun, WritesTheFramesTermsAndSumsThatGromacsWrites) {
    take("water.tpr", "md.tpr");
    for (const char* kind : {"edr", "trr", "xtc"}) take(fmt::format("water.{}", kind), fmt::format("gmx/md.{}", kind));
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -notunepme")));
    EXPECT_THAT(filesIn("."),
                UnorderedElementsAreArray(wordsOf("gmx md.tpr md.log md.edr md.trr md.xtc md.gro md.cpt md.wavemd")));
    EXPECT_EQ(frameSteps("md.trr"), frameSteps("gmx/md.trr"));
    EXPECT_EQ(frameSteps("md.xtc"), frameSteps("gmx/md.xtc"));
    ASSERT_EQ(energySteps("md.edr"), energySteps("gmx/md.edr"));
    const io::EnergyFile own = io::readEdr("md.edr");
    const io::EnergyFile theirs = io::readEdr("gmx/md.edr");
    ASSERT_EQ(own.names.size(), theirs.names.size());
    for (std::size_t frame = 0; frame < own.frames.size(); ++frame) {
        const io::EnergyFrame& a = own.frames[frame];
        const io::EnergyFrame& b = theirs.frames[frame];
        EXPECT_EQ(std::pair(a.steps, a.samples), std::pair(b.steps, b.samples));
        for (std::size_t term = 0; own.names[term].name != "Temperature"; ++term) {
            EXPECT_NEAR(a.terms[term].value, b.terms[term].value, waterEnergyTolerance) << own.names[term].name;
            EXPECT_NEAR(a.terms[term].sum, b.terms[term].sum, waterEnergyTolerance * b.samples) << own.names[term].name;
        }
    }
}

TEST_F(Mdrun, TheLastPositionsAndVelocitiesAreThoseOfGromacs) {
    // The files round to 1e-3 nm and 1e-4 nm/ps. A hydrogen's velocity is a step's displacement over dt, so the 1e-5 nm
    // by which two engines part in 40 steps are 5e-3 nm/ps.
    constexpr double positionTolerance = 2e-3;
    constexpr double velocityTolerance = 5e-3;
    take("water.tpr", "md.tpr");
    take("water.gro", "gmx.gro");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -notunepme")));
    const io::Frame own = io::readFrames("md.gro").at(0);
    const io::Frame theirs = io::readFrames("gmx.gro").at(0);
    ASSERT_EQ(own.v.size(), theirs.v.size());
    for (std::size_t atom = 0; atom < own.x.size(); ++atom) {
        for (int axis = 0; axis < 3; ++axis) {
            EXPECT_NEAR(std::remainder(own.x[atom][axis] - theirs.x[atom][axis], own.box[axis][axis]), 0,
                        positionTolerance);
            EXPECT_NEAR(own.v[atom][axis], theirs.v[atom][axis], velocityTolerance);
        }
        EXPECT_LT(norm(own.x[atom] - own.x[atom - atom % 3]), 0.1) << "a water is broken";
    }
}

TEST_F(Mdrun, TheLogHasTheLinesThatToolsParse) {
    take("argon-100.tpr", "topol.tpr");
    const Ending ending = mdrun("-nsteps 30 -v -stepout 10 -pin on -kerneltimes");
    ASSERT_TRUE(succeeds(ending));
    const std::string log = contentsOf("md.log");
    for (const char* pattern :
         {"\nCommand line:\n  wavemd mdrun", "\nInput Parameters:\n", "\n   ld-seed += 100\n",
          "\nStarted mdrun on rank 0 ",
          "\n           Step           Time\n             30        0.15000\n\n   Energies \\(kJ/mol\\)\n",
          "\n        LJ \\(SR\\)   Coulomb \\(SR\\)      Potential    Kinetic En.   Total Energy\n   -[0-9.]{7}e\\+03 ",
          "\n  Conserved En.    Temperature Pressure \\(bar\\)\n", "\nWriting checkpoint, step 30 ",
          "\n  Conserved energy drift: -?[0-9.]+e-[0-9]+ kJ/mol/ps per atom\n", "A V E R A G E S",
          "Statistics over 31 steps using 7 frames", "Ignoring -pin",
          "Time:( +[0-9.]+){3}\n[^\n]+\nPerformance:( +[0-9.]+){4}\nFinished mdrun on rank 0 [^\n]+\n+$"}) {
        EXPECT_THAT(log, ContainsRegex(pattern));
    }
    EXPECT_THAT(ending.said, AllOf(HasSubstr("\nPerformance:"), ContainsRegex("step 20, [0-9.]+ ns/day, remaining")));
}

TEST_F(Mdrun, TheLogGivesTheShareOfStepsThatGraphsCarried) {
    take("argon-100.tpr", "topol.tpr");
    const auto share = [](const std::string& flags) {
        EXPECT_TRUE(succeeds(runLine("mdrun -backend emulator -nstlist 20 -nobackup " + flags)));
        return std::stod(wordsOf(linesStarting("md.log", "Steps replayed as graphs:").at(0)).back());
    };
    EXPECT_THAT(share("-nsteps 60"), AllOf(testing::Gt(40), testing::Lt(80)));  // every fifth step has energies
    EXPECT_EQ(share("-nsteps 20 -kerneltimes"), 0);
}

TEST_F(Mdrun, TheSpeedCoversTheStepsAfterTheReset) {
    take("argon-100.tpr", "topol.tpr");
    const Stopwatch process;
    ASSERT_TRUE(succeeds(mdrun("-resethway -noconfout")));
    EXPECT_THAT(contentsOf("md.log"), HasSubstr("step 100: resetting"));
    const double wallSeconds = std::stod(wordsOf(linesStarting("md.log", "       Time:").at(0)).at(2));
    const double rate = std::stod(wordsOf(linesStarting("md.log", "Performance:").at(0)).at(1));
    constexpr double printedSeconds = 0.6e-3;  // half of the last digit, and the rate's own rounding
    EXPECT_NEAR(101 * 0.005e-3 * 86400 / rate, wallSeconds, printedSeconds);
    EXPECT_LT(wallSeconds, process.wallSeconds());
    EXPECT_THAT(filesIn("."), UnorderedElementsAreArray(wordsOf("topol.tpr md.log ener.edr")));
}

TEST_F(Mdrun, EverythingUnsupportedIsRefusedInOneMessageBeforeAnyFileIsWritten) {
    take("chain-refused.tpr", "topol.tpr");
    const Ending ending = mdrun("");
    for (const char* name : {"P3M-AD", "rotation", "swapcoords"}) EXPECT_TRUE(failsWith(ending, name));
    EXPECT_THAT(filesIn("."), ElementsAre("topol.tpr"));
    EXPECT_TRUE(failsWith(mdrun("-s absent"), "absent.tpr"));
}

TEST_F(Mdrun, OldOutputsAreBackedUpUntilTheCap) {
    take("argon-100.tpr", "md.tpr");
    io::writeFile("md.log", "first");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 0")));
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 0 -nobackup")));
    setenv("GMX_MAXBACKUP", "-1", 1);
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 0")));
    setenv("GMX_MAXBACKUP", "2", 1);
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 0")));
    const std::string log = contentsOf("md.log");
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -nsteps 0"), "GMX_MAXBACKUP"));
    EXPECT_EQ(contentsOf("md.log"), log);
    EXPECT_EQ(contentsOf("#md.log.1#"), "first");
    EXPECT_THAT(filesIn("."), UnorderedElementsAreArray(
                                  wordsOf("md.tpr md.log md.edr md.gro #md.log.1# #md.log.2# #md.edr.1# #md.gro.1#")));
}

TEST_F(Mdrun, AStructureThatCannotBeWrittenFailsBeforeTheSteps) {
    take("argon-100.tpr", "topol.tpr");
    EXPECT_TRUE(failsWith(mdrun("-nsteps -1 -c absent/end"), "absent/end.gro"));
}

TEST_F(Mdrun, WritesPdbAndPrintsLargeForces) {
    take("argon-100.tpr", "topol.tpr");
    const Ending ending = mdrun("-nsteps 1 -c end.pdb -pforce 0");
    EXPECT_THAT(ending.said, ContainsRegex("step 1 atom +2  x( +-?[0-9.]+){3}  force +[0-9]"));
    EXPECT_THAT(linesStarting("end.pdb", "ATOM"), SizeIs(io::readCheckpoint("state.cpt").x.size()));
    EXPECT_THAT(mdrun("-nsteps 1 -pforce 1e9").said, Not(HasSubstr(" atom ")));
}

TEST_F(Mdrun, ExtensionsMayHaveAnyCaseAsInGromacs) {
    take("argon-100.tpr", "A.TPR");
    const std::string flags = "-s A.TPR -c END.PDB -e E.EDR -g L.Log -cpo S.CPT -cpi S.CPT -nobackup -nsteps 10";
    ASSERT_TRUE(succeeds(mdrun(flags)));
    EXPECT_THAT(filesIn("."), UnorderedElementsAreArray(wordsOf("A.TPR END.PDB E.EDR L.Log S.CPT S.wavemd")));
    EXPECT_THAT(contentsOf("END.PDB"), testing::StartsWith("TITLE     Argon\n"));
    ASSERT_TRUE(succeeds(mdrun(flags)));
    EXPECT_THAT(energySteps("E.EDR"), ElementsAre(0, 10, 20));
    ASSERT_TRUE(succeeds(mdrun("-s A.TPR -rerun END.PDB")));
    EXPECT_THAT(energySteps("ener.edr"), SizeIs(1));
}

TEST_F(Mdrun, AGpuIdWithoutAGpuBackEndGetsANote) {
    take("argon-100.tpr", "topol.tpr");
    const Ending ending = runLine("mdrun -backend cpu -gpu_id 0 -nsteps 0");
    ASSERT_TRUE(succeeds(ending));
    EXPECT_THAT(ending.said, HasSubstr("Ignoring -gpu_id: the cpu back end"));
    EXPECT_THAT(contentsOf("md.log"), HasSubstr("Ignoring -gpu_id"));
}

TEST_F(Mdrun, PullHeadersSuitThePlottingProgram) {
    take("water-pull.tpr", "topol.tpr");
    ASSERT_TRUE(succeeds(mdrun("-nsteps 0")));
    EXPECT_THAT(contentsOf("pullx.xvg"), AllOf(HasSubstr("@TYPE xy\n"), HasSubstr("@ s0 legend \"1\"\n")));
    ASSERT_TRUE(succeeds(mdrun("-nsteps 0 -xvg xmgr")));
    EXPECT_THAT(contentsOf("pullx.xvg"), AllOf(HasSubstr("@TYPE nxy\n"), HasSubstr("@ legend string 0 \"1\"\n")));
}

TEST_F(Mdrun, ALineBreakInANameStaysInsideTheHeaders) {
    take("water-pull.tpr", "topol.tpr");
    ASSERT_EQ(
        cli::runProgram({"mdrun", "-s", "topol", "-deffnm", "a\n1 2\r3", "-nsteps", "0", "-nb", "cpu", "-nt", "1"}), 0);
    EXPECT_THAT(contentsOf("a\n1 2\r3_pullx.xvg"), HasSubstr("-deffnm a\\x0a1 2\\x0d3 -nsteps 0"));
    EXPECT_THAT(rowsOf("a\n1 2\r3_pullx.xvg"), SizeIs(1));
}

TEST_F(Mdrun, AHugeNumberOfThreadsIsOnlyACap) {
    take("small.tpr", "topol.tpr");
    EXPECT_TRUE(succeeds(runLine("mdrun -nb cpu -nt 100000 -nsteps 0")));
}

TEST_F(Mdrun, MinimisationEndsWithItsVerdictAndNoCheckpoint) {
    take("water-steep.tpr", "em.tpr");
    const Ending ending = mdrun("-deffnm em -nsteps 2");
    ASSERT_TRUE(succeeds(ending));
    const auto verdict = ContainsRegex(
        "\nSteepest Descents did not converge to Fmax < [0-9]+ in 3 steps.\nPotential "
        "Energy  = -[^\n]+\nMaximum force     = [^\n]+ on atom [0-9]+\nNorm of force     = ");
    EXPECT_THAT(ending.said, verdict);
    EXPECT_THAT(contentsOf("em.log"), AllOf(verdict, HasSubstr("\nFinished mdrun"), Not(HasSubstr("Performance:"))));
    EXPECT_THAT(filesIn("."), UnorderedElementsAreArray(wordsOf("em.tpr em.log em.edr em.trr em.gro")));
    EXPECT_EQ(frameSteps("em.trr").back(), 3);
    EXPECT_THAT(io::readFrames("em.gro").at(0).v, IsEmpty());
}

TEST_F(Mdrun, ARerunGivesTheEnergiesAndPullRowsOfEachFrame) {
    take("water-pull.tpr", "md.tpr");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 60 -notunepme")));
    ASSERT_TRUE(succeeds(mdrun("-s md -deffnm re -rerun md.trr")));
    ASSERT_THAT(energySteps("re.edr"), ElementsAre(0, 20, 40, 60));
    for (const char* term : {"Potential", "COM Pull En.", "Density"}) {
        const std::vector<double> run = energyTerm("md.edr", term);
        const std::vector<double> rerun = energyTerm("re.edr", term);
        EXPECT_THAT((std::array{rerun.front(), rerun.back()}),
                    Pointwise(DoubleNear(waterEnergyTolerance), {run.front(), run.back()}));
    }
    EXPECT_EQ(io::readEdr("re.edr").names.back().name, "Density");
    EXPECT_THAT(rowsOf("re_pullx.xvg"), Not(IsEmpty()));
    EXPECT_FALSE(io::fileExists("re.gro") || io::fileExists("re.cpt"));
    for (const char* frames : {"md.xtc", "md.gro"}) {
        ASSERT_TRUE(succeeds(mdrun(fmt::format("-s md -deffnm re -rerun {}", frames))));
        EXPECT_THAT(energySteps("re.edr"), SizeIs(io::readFrames(frames).size()));
    }
}

TEST_F(Mdrun, ARerunNeverOverwritesItsInputOrTakesAnotherSystem) {
    take("water.tpr", "md.tpr");
    take("water.xtc", "md.xtc");
    const std::string trajectory = contentsOf("md.xtc");
    EXPECT_TRUE(failsWith(mdrun("-deffnm md -rerun ./md.xtc -nobackup"), "has the name of an output"));
    EXPECT_EQ(contentsOf("md.xtc"), trajectory);
    take("argon-100.tpr", "topol.tpr");
    EXPECT_TRUE(failsWith(mdrun("-rerun md"), "has 648 atoms"));
}

}  // namespace
}  // namespace wavemd::test
