// Files and command lines of earlier releases.
#include <fmt/core.h>

#include <filesystem>

#include "gpu/runtime.hpp"
#include "support/sandbox.hpp"
#include "verify/verdicts.hpp"

namespace wavemd::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

class Released : public Sandbox {
protected:
    void SetUp() override {
        Sandbox::SetUp();
        std::filesystem::copy(projectRoot() + "/data/released/6d42550", ".");
    }
};

TEST_F(Released, ARunGoesOnInItsFilesWithItsWork) {
    EXPECT_NE(runLine("status -deffnm md").exitCode, 1);
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -cpi -append -nsteps 10 -reprod -nstlist 10")));
    // The figures are those of that release, for 30 steps in one part.
    EXPECT_THAT(rowsOf("md_pullx.xvg").back(),
                ElementsAre(0.06, DoubleNear(0.385434, 1e-5), DoubleNear(-0.163239, 1e-5)));
    EXPECT_THAT(rowsOf("md_pullwork.xvg").back(),
                ElementsAre(0.06, DoubleNear(-0.00513693, 1e-6), DoubleNear(-0.00156085, 1e-6)));
    EXPECT_EQ(energySteps("md.edr").front(), 0);
    EXPECT_EQ(energySteps("md.edr").back(), 30);
}

TEST_F(Released, ResultsAndVerdictsAreRead) {
    ASSERT_TRUE(succeeds(runLine("bench -compare bench.json cluster.json -html page.html")));
    EXPECT_THAT(contentsOf("page.html"), HasSubstr("node:0 (rank 1)"));
    EXPECT_TRUE(succeeds(runLine("bench -backend cpu -time 0.01 -repeats 1 -baseline bench.json -tolerance 99.99")));

    gpu::Device device(gpu::DeviceKind::emulator32);
    const std::string path = verify::verdictPath(device.properties(), device.runtime().busId);
    verify::storeAmongVerdicts(path, contentsOf("verdict.json"));
    EXPECT_THAT(verify::applyVerdict(device), ElementsAre(HasSubstr("safe build of kernel scan.offsets")));
    std::filesystem::remove(path);
}

TEST_F(Released, EachFlagIsStillTaken) {
    for (const char* line :
         {"mdrun -backend cpu -c a -cpi b -cpnum -cpo c -cpt 1 -deffnm d -e e -g g -gpu_id 0 -kerneltimes -maxh 1 "
          "-maxmem 1 -multidir a b -nb cpu -nex 1 "
          "-noappend -nobackup -noconfout -notunepme -noverify -nsteps 1 -nstlist 1 -nt 1 -ntmpi 1 -ntomp 1 -o o -pf f "
          "-pforce 1 -px x -quiet -replex 1 "
          "-reprod -rerun r -reseed 1 -resethway -resetstep 1 -s s -stepout 1 -v -verifyevery 0 -x x -xvg none -bonded "
          "gpu -dd 2 2 1 -ddbondcomm -ddcheck "
          "-ddcsx 1 -ddcsy 1 -ddcsz 1 -ddorder pp_pme -dds 1 -dlb yes -gputasks 0 -nbfe cpu -nice 0 -npme -1 "
          "-ntomp_pme 1 -pin on -pinoffset 0 "
          "-pinstride 1 -pme cpu -pmefft cpu -rcon 1 -rdd 1 -update auto",
          "bench -backend cpu -baseline a -compare a b -gpu_id 0 -html a -json a -maxmem 1 -ntomp 1 -patience 1 "
          "-repeats 1 -s a -systems a -time 1 -tolerance 1",
          "verify -backend cpu -gpu_id 0 -json a -junit a -list -only a -patience 1 -plant a -repro a -timeout 1"}) {
        EXPECT_TRUE(succeeds(runLine(fmt::format("{} -version", line))));
    }
}

}  // namespace
}  // namespace wavemd::test
