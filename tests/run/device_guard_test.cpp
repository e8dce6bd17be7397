#include "base/error.hpp"
#include "cli/mdrun_options.hpp"
#include "gpu/runtime.hpp"
#include "run/run.hpp"
#include "support/sandbox.hpp"
#include "verify/guard.hpp"
#include "verify/report.hpp"
#include "verify/verdicts.hpp"

namespace wavemd::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using testing::ThrowsMessage;

/// A device that silently drops the kernels whose names start with a prefix.
class LoseKernels final : public gpu::LaunchHook {
public:
    explicit LoseKernels(const char* prefix) : prefix_(prefix) {}

    void launch(gpu::Stream& stream, const gpu::Launch& launch) override {
        if (!std::string_view(launch.kernel->name).starts_with(prefix_)) stream.queue().launch(launch);
    }

private:
    const char* prefix_;
};

class Guard : public Sandbox {
protected:
    void SetUp() override {
        Sandbox::SetUp();
        take("argon-100.tpr", "topol.tpr");
    }

    /// The device goes wrong after so many slices; with 0, from the start.
    static void runOnFailingDevice(const std::string& flags, int soundSlices, const char* lost = "pairs.") {
        const run::Options options =
            cli::parseMdrunOptions(wordsOf("-quiet -backend cpu -nt 1 -nstlist 10 " + flags)).value();

        const run::Backend backend = run::openBackend(options.backend, comm::Ranks());
        const auto failAfter = [&](int slices) {
            if (slices == soundSlices) backend.device->runtime().hook = std::make_unique<LoseKernels>(lost);
        };
        const run::Frontend silent;
        run::DeviceGuard guard(options, backend, silent.tell);
        const run::RunContext context{options, backend, guard, silent, {}};
        const auto run = run::makeRun(run::prepareJob(options, ""), context);
        failAfter(0);
        run->start();
        for (int slices = 1; !run->exitCode(); ++slices) {
            run->advance();
            failAfter(slices);
        }
    }
};

TEST_F(Guard, AWrongDeviceNeverTakesAStep) {
    EXPECT_THROW(runOnFailingDevice("-verify", 0), Error);
    EXPECT_THAT(filesIn("."), SizeIs(1));
}

TEST_F(Guard, WrongForeignEnergiesAloneStopARun) {
    take("alchemy/alchemy-window.tpr", "window.tpr");
    EXPECT_THAT([] { runOnFailingDevice("-s window -verify", 0, "alchemy.pairs.states"); },
                ThrowsMessage<Error>(HasSubstr("dH/dlambda")));
    EXPECT_TRUE(succeeds(mdrun("-s window -verifyevery 5 -nsteps 10")));
}

TEST_F(Guard, ADeviceThatGoesWrongCannotOverwriteTheCheckpoint) {
    EXPECT_THAT([] { runOnFailingDevice("-verifyevery 1000 -cpt 0", 2); },
                ThrowsMessage<Error>(HasSubstr("At step 20: ")));
    EXPECT_EQ(io::readCheckpoint("state.cpt").step, 10);
}

TEST_F(Guard, RepeatedChecksChangeNoBit) {
    ASSERT_TRUE(succeeds(mdrun("-reprod -nsteps 35 -e plain -g plain")));
    ASSERT_TRUE(succeeds(mdrun("-reprod -nsteps 35 -verifyevery 15")));
    EXPECT_TRUE(sameFiles("plain.edr", "ener.edr"));
    EXPECT_THAT(contentsOf("md.log"), AllOf(HasSubstr("Step 15: Forces"), HasSubstr("Step 35: Forces")));
    EXPECT_THAT(contentsOf("plain.log"), Not(HasSubstr("agree with")));
}

TEST_F(Guard, AMinimisationIsCheckedAsItGoes) {
    take("water-steep.tpr", "em.tpr");
    ASSERT_TRUE(succeeds(mdrun("-s em -deffnm plain -reprod -nsteps 12")));
    ASSERT_TRUE(succeeds(mdrun("-deffnm em -reprod -nsteps 12 -verifyevery 1")));
    EXPECT_TRUE(sameFiles("plain.edr", "em.edr"));
    EXPECT_TRUE(sameFiles("plain.trr", "em.trr"));
    EXPECT_THAT(contentsOf("em.log"), AllOf(HasSubstr("Step 1: Forces"), HasSubstr("Step 12: Forces")));
    EXPECT_THAT([] { runOnFailingDevice("-s em -verifyevery 3", 2); },
                ThrowsMessage<Error>(AllOf(HasSubstr("At step 3: "), HasSubstr("disagree"))));
}

TEST_F(Guard, ARerunIsCheckedAsItGoes) {
    take("water-pull.tpr", "md.tpr");
    ASSERT_TRUE(succeeds(mdrun("-deffnm md -nsteps 60")));
    ASSERT_TRUE(succeeds(mdrun("-s md -deffnm re -rerun md.trr -verifyevery 2")));
    EXPECT_THAT(contentsOf("re.log"), AllOf(HasSubstr("Step 40: Forces"), Not(HasSubstr("Step 20: Forces"))));
    EXPECT_THAT([] { runOnFailingDevice("-s md -deffnm bad -rerun md.trr -verifyevery 2", 1); },
                ThrowsMessage<Error>(AllOf(HasSubstr("At step 40: "), HasSubstr("disagree"))));
}

TEST_F(Guard, ABatchChecksEachSetUpOnce) {
    take("argon-100.tpr", "a/topol.tpr");
    take("water.tpr", "b/topol.tpr");
    take("umbrella-1.tpr", "c/topol.tpr");
    ASSERT_TRUE(succeeds(mdrun("-multidir a b c -verify -nsteps 0")));
    EXPECT_THAT(linesStarting("b/md.log", "Forces, energies"), SizeIs(1));
    EXPECT_THAT(linesStarting("c/md.log", "Checked for the like set-up in a:"), SizeIs(1));
}

TEST_F(Guard, AMemberWithOtherKernelsOrSettingsGetsACheckOfItsOwn) {
    const run::Options options{.directories = {"a", "b"}, .backend = {.name = "cpu", .threads = 1}, .guard = true};
    const run::Backend backend = run::openBackend(options.backend, comm::Ranks());
    run::DeviceGuard guard(options, backend, run::Frontend().tell);
    take("water.tpr", "topol.tpr");
    const auto isCheckedAnew = [&](const std::function<void(md::Settings&)>& change) {
        run::Job job = run::prepareJob(options, "");
        change(job.input.system.settings);
        return guard.checkStart(job).starts_with("Forces");
    };
    EXPECT_TRUE(isCheckedAnew([](md::Settings& s) { s.integrator = md::Integrator::steepestDescent; }));
    EXPECT_TRUE(isCheckedAnew([](md::Settings&) {}));
    EXPECT_TRUE(isCheckedAnew([](md::Settings& s) { s.pme.tolerance = 1e-7; }));
    EXPECT_FALSE(isCheckedAnew([](md::Settings& s) { ++s.seed; }));
}

TEST_F(Guard, TheKernelsThatItNotesAreThoseThatRun) {
    take("water.tpr", "topol.tpr");
    md::System system = io::readTpr("topol.tpr").system;
    gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    const auto kernels = [&] {
        return verify::forceKernels(device, system, system.start.x, system.start.box, md::Summation::floatAtomics);
    };
    const std::set<std::string> usual = kernels();
    EXPECT_THAT(usual, testing::Contains(testing::StartsWith("pairs.")));
    system.settings.pme.tolerance = 1e-7;
    EXPECT_NE(kernels(), usual);
}

TEST_F(Guard, AStoredVerdictOfWrongStopsTheRunUnlessItIsOverruled) {
    const gpu::Device device(gpu::DeviceKind::cpu, {.threads = 1});
    const verify::Report report{.device = device.properties(), .findings = {{.kernel = "coupling"}}};
    verify::storeVerdict(report, verify::verdictPath(report.device, device.runtime().busId));
    EXPECT_TRUE(failsWith(mdrun("-nsteps 0"), "computes wrongly"));
    EXPECT_TRUE(succeeds(mdrun("-nsteps 0 -noverify")));
    EXPECT_THAT(contentsOf("md.log"), HasSubstr("Overruled by -noverify"));
}

}  // namespace
}  // namespace wavemd::test
