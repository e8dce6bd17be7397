#include <fmt/core.h>

#include "base/error.hpp"
#include "cli/mdrun_options.hpp"
#include "run/run_files.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

run::Options optionsOf(const std::string& line) { return cli::parseMdrunOptions(wordsOf(line)).value(); }

run::RunFiles filesOf(const std::string& line, int part = 0) {
    return run::nameRunFiles(optionsOf(line).files, "", part, true);
}

std::string complaintAbout(const std::string& line) {
    try {
        filesOf(line);
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

TEST(Flags, TakeOneOrTwoDashesNegationsAndNegativeNumbers) {
    const run::Options options =
        optionsOf("--nsteps -1 -noconfout -v yes -backup no -tunepme -cpt -.5 -multidir a b -maxh +2");
    EXPECT_EQ(options.steps, -1);
    EXPECT_FALSE(options.finalStructure);
    EXPECT_TRUE(options.verbose);
    EXPECT_FALSE(options.backups);
    EXPECT_EQ(options.checkpointMinutes, -0.5);
    EXPECT_EQ(options.mostHours, 2);
    EXPECT_THAT(options.directories, ElementsAre("a", "b"));
    EXPECT_EQ(optionsOf("-nsteps 5000000000").steps, 5'000'000'000);
}

TEST(Flags, AllMistakesComeInOneMessageWithSuggestions) {
    EXPECT_THAT(complaintAbout("-defnm md -nstesp 5 -noapend -gcom 10"),
                AllOf(HasSubstr("nearest is -deffnm"), HasSubstr("nearest is -nsteps"),
                      HasSubstr("nearest is -noappend"), HasSubstr("-gcom is not a flag")));
}

TEST(Flags, BadValuesAreNamed) {
    const std::vector<std::pair<std::string, std::string>> cases{{"-nsteps 1e3", "needs an integer, not '1e3'"},
                                                                 {"-maxh nan", "needs a number"},
                                                                 {"-nstlist 99999999999", "as large as"},
                                                                 {"-nsteps", "needs a value"},
                                                                 {"-nsteps -3", "-nsteps must be"},
                                                                 {"-s a b", "takes one value"},
                                                                 {"-v -v", "more than once"},
                                                                 {"md.tpr", "follows no flag"},
                                                                 {"-nonsteps", "is not a flag"},
                                                                 {"-nov yes", "takes no value"},
                                                                 {"-backend cuda", "takes one of auto"},
                                                                 {"-nb gpu -backend cpu", "contradicts"},
                                                                 {"-replex 100", "needs -multidir"},
                                                                 {"-nex 9", "needs -replex"},
                                                                 {"-px a -pf a.xvg", "-px and -pf"},
                                                                 {"-px p_work.xvg -pf p.xvg", "p_work.xvg"},
                                                                 {"-x a.tng", ".tng"},
                                                                 {"-o a.h5md", ".h5md"},
                                                                 {"-c a.g96", ".g96"},
                                                                 {"-x a.TNG", "does not support .tng"},
                                                                 {"-awh absent", "absent.xvg"}};
    for (const auto& [line, words] : cases) EXPECT_THAT(complaintAbout(line), HasSubstr(words)) << line;
}

TEST(Flags, FeaturesThatWavemdLacksAreRefusedByName) {
    for (const std::string& name : wordsOf("ei eo membed mp mn table tablep tpi tpid mtx ro ra rs rt swap "
                                           "if imdport imdwait imdterm imdpull rerunvsite")) {
        EXPECT_THAT(complaintAbout('-' + name), HasSubstr(fmt::format("-{} is not supported", name)));
    }
    EXPECT_EQ(complaintAbout("-noimdwait -norerunvsite -field f -quiet -nocopyright"), "");
}

TEST(Flags, ThoseOfDomainsAndTasksAreIgnoredWithANote) {
    const run::Options options = optionsOf("-ntmpi 4 -dd 2 2 1 -npme -1 -noddcheck -pin on -update cpu");
    EXPECT_THAT(options.notes, ElementsAre(HasSubstr("-ntmpi, -pin, -ddcheck, -npme, -dd, -update")));
}

TEST(Flags, ResourceFlagsReachTheBackEnd) {
    EXPECT_EQ(optionsOf("-nb cpu").backend.name, "cpu");
    EXPECT_EQ(optionsOf("-nb gpu").backend.name, "gpu");
    EXPECT_EQ(optionsOf("-nt 3").backend.threads, 3);
    EXPECT_EQ(optionsOf("-nt 8 -ntomp 2").backend.threads, 2);
}

TEST(Commands, HelpAndVersionGoToStandardOutput) {
    for (const auto& [line, words] : {std::pair{"", "mdrun"},
                                      {"mdrun -h", "-deffnm NAME"},
                                      {"help mdrun", "-noappend"},
                                      {"bench -h", "-systems NAME... "},
                                      {"-version", "wavemd "},
                                      {"-quiet mdrun -version", "wavemd "}}) {
        testing::internal::CaptureStdout();
        EXPECT_TRUE(succeeds(runLine(line)));
        EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr(words)) << line;
    }
    EXPECT_TRUE(failsWith(runLine("mdurn"), "the nearest is mdrun"));
    EXPECT_TRUE(failsWith(runLine("-bogus"), "-bogus"));
}

TEST(Commands, VerifyRefusesOneFileForBothReports) {
    EXPECT_TRUE(failsWith(runLine("verify -json report -junit ./report"), "both name report"));
}

TEST(FileNames, DefaultsAreThoseOfGromacs) {
    const run::RunFiles files = filesOf("-cpi -s -c");
    EXPECT_THAT((std::array{files.input, files.checkpointIn, files.checkpointOut, files.structure}),
                ElementsAre("topol.tpr", "state.cpt", "state.cpt", "confout.gro"));
    std::vector<std::string> names;
    for (const run::Output output : run::allOutputs()) names.push_back(files.outputs[output]);
    EXPECT_EQ(names, wordsOf("md.log traj.trr traj_comp.xtc ener.edr dhdl.xvg pullx.xvg pullf.xvg pullwork.xvg"));
}

TEST(FileNames, DeffnmMayHoldDotsAndDirectoriesAndYieldsToFlags) {
    const run::RunFiles files = filesOf("-deffnm eq.1/step6.0_eq -g log.0 -c end.pdb -cpi -pf f");
    EXPECT_EQ(files.input, "eq.1/step6.0_eq.tpr");
    EXPECT_EQ(files.checkpointIn, "eq.1/step6.0_eq.cpt");
    EXPECT_EQ(files.outputs[run::moduleOutput("pullx")], "eq.1/step6.0_eq_pullx.xvg");
    EXPECT_EQ(files.outputs[run::moduleOutput("pullf")], "f.xvg");
    EXPECT_EQ(files.outputs[run::moduleOutput("pullwork")], "f_work.xvg");
    EXPECT_EQ(files.outputs[run::Output::log], "log.0.log");
    EXPECT_EQ(files.structure, "end.pdb");
}

TEST(FileNames, PartsAreNumberedExceptInTheCheckpoint) {
    const run::RunFiles files = filesOf("-deffnm X", 2);
    EXPECT_EQ(files.structure, "X.part0002.gro");
    EXPECT_EQ(files.outputs[run::moduleOutput("pullx")], "X.part0002_pullx.xvg");
    EXPECT_EQ(files.checkpointOut, "X.cpt");
    EXPECT_EQ(filesOf("", 2).outputs[run::moduleOutput("pullx")], "pullx.part0002.xvg");
}

TEST(GpuChoice, RanksOfANodeTakeTheGpusInTurn) {
    EXPECT_EQ(run::chooseGpu("", 4, 5), 1);
    EXPECT_EQ(run::chooseGpu("31", 4, 2), 3);
    EXPECT_EQ(run::chooseGpu("0,11", 12, 1), 11);
    EXPECT_THAT([] { run::chooseGpu("04", 4, 0); }, ThrowsMessage<Error>(HasSubstr("names GPU 4")));
    EXPECT_THAT([] { run::chooseGpu("0,,x", 4, 0); }, ThrowsMessage<Error>(HasSubstr("takes digits")));
}

}  // namespace
}  // namespace wavemd::test
