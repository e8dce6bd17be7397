#include "io/cpt.hpp"

#include "io/files.hpp"
#include "io/tpr.hpp"
#include "io/trajectory.hpp"

namespace wavemd::io {
namespace {

/// A checkpoint from its number of atoms on: what comes before names the program.
std::string_view afterOrigin(std::string_view bytes) {
    XdrReader in(asBytes(bytes), "");
    in.integer();
    for (int text = 0; text < 6; ++text) in.plainString();
    in.skipIntegers(2);
    in.plainString();
    return bytes.substr(bytes.size() - in.remaining());
}

md::Settings settingsOf(const std::string& name) { return readTpr(dataFile(name + ".tpr")).system.settings; }

TEST(Checkpoint, ReadsAndWritesGromacssBytes) {
    for (const std::string name : {"water-pull", "water-nose-hoover"}) {
        const std::string path = dataFile(name + ".cpt");
        const std::string nan("\x7f\xf8\0\0\0\0\0\0", sizeof(double));  // the centre of an unused pull group
        const std::string expected = replaced(contentsOf(path), nan, std::string(nan.size(), 0));
        EXPECT_TRUE(afterOrigin(encodeCheckpoint(readCheckpoint(path), settingsOf(name))) == afterOrigin(expected))
            << name;
    }
}

TEST(Checkpoint, HoldsTheHistoriesOfEnergiesAndPulling) {
    const Checkpoint checkpoint = readCheckpoint(dataFile("water-pull.cpt"));
    EXPECT_EQ(checkpoint.step, 40);
    // The last frame and rows were at step 30, and energies are sampled every 5 steps.
    EXPECT_THAT(checkpoint.energies,
                testing::FieldsAre(9, 1, testing::_, testing::Each(0), 40, 8, testing::_, testing::_));
    EXPECT_EQ(checkpoint.previousPullCentres.size(), 4U);
    const PullCoordinateSums& distance = checkpoint.pull.coordinates.at(0);
    constexpr double turning = 1e-3;  // the vector turns by far less than sqrt(2e-3) rad in 20 fs
    EXPECT_NEAR(distance.value / norm(distance.vector01), 1, turning);
    EXPECT_EQ(checkpoint.outputs.at(0).name, "water-pull.log");
}

TEST(Checkpoint, TakesTheStateOfMdVvFromTheModularSimulatorsTree) {
    const Checkpoint chains = readCheckpoint(dataFile("small.cpt"));
    EXPECT_EQ(chains.x, readFrames(dataFile("small.trr")).back().x);
    EXPECT_THAT(chains.noseHooverVelocities, testing::AllOf(testing::SizeIs(3), testing::Each(testing::Ne(0))));
    EXPECT_THAT(readCheckpoint(dataFile("water-verlet.cpt")).thermostatIntegrals, testing::ElementsAre(testing::Ne(0)));
    EXPECT_NO_THROW(requireSameRun(chains, "", settingsOf("small"), 6));
}

TEST(Checkpoint, KeepsTheStateOfMdVvWithEachKindOfCoupling) {
    for (const std::string name : {"water-pull", "water-nose-hoover"}) {
        Checkpoint before = readCheckpoint(dataFile(name + ".cpt"));
        before.pulls = !before.previousPullCentres.empty();
        md::Settings settings = settingsOf(name);
        settings.integrator = md::Integrator::velocityVerlet;
        const Checkpoint after = parseCheckpoint(asBytes(encodeCheckpoint(before, settings)), name);
        EXPECT_TRUE(after.origin.modularSimulator && !after.fullStepVelocities);
        const auto stateOf = [](const Checkpoint& c) {
            return std::tie(c.x, c.v, c.box, c.relativeBox, c.boxVelocity, c.previousPressure, c.thermostatIntegrals,
                            c.barostatIntegral, c.previousPullCentres);
        };
        EXPECT_TRUE(stateOf(after) == stateOf(before)) << name;
        EXPECT_EQ(after.noseHooverPositions, before.noseHooverPositions);
        EXPECT_EQ(after.noseHooverVelocities, before.noseHooverVelocities);
    }
}

TEST(Checkpoint, KeepsStepsAndLengthsBeyond32Bits) {
    Checkpoint checkpoint = readCheckpoint(dataFile("water-pull.cpt"));
    checkpoint.step = checkpoint.outputs.at(0).length = 7'000'000'001;
    const Checkpoint again = parseCheckpoint(asBytes(encodeCheckpoint(checkpoint, settingsOf("water-pull"))), "");
    EXPECT_EQ(again.step, checkpoint.step);
    EXPECT_EQ(again.outputs, checkpoint.outputs);
}

TEST(Checkpoint, SaysHowItDiffersFromAnotherRun) {
    const Checkpoint checkpoint = readCheckpoint(dataFile("water-pull.cpt"));
    const auto against = [&](const md::Settings& settings, int atoms = 648) {
        return [=, &checkpoint] { requireSameRun(checkpoint, "md.cpt", settings, atoms); };
    };
    md::Settings settings = settingsOf("water-pull");
    EXPECT_NO_THROW(against(settings)());
    EXPECT_THAT(against(settings, 649), failsSaying("md.cpt", "648 atoms", "649", "grompp -t"));
    EXPECT_THAT(against(settingsOf("water-nose-hoover")), failsSaying("tc-grps"));
    EXPECT_THAT(against(settingsOf("water-verlet")), failsSaying("integrator"));
    settings.barostat.kind = md::Barostat::parrinelloRahman;
    EXPECT_THAT(against(settings), failsSaying("pressure coupling"));
}

}  // namespace
}  // namespace wavemd::io
