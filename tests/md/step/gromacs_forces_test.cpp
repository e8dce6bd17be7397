#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "io/edr.hpp"
#include "io/energy_columns.hpp"
#include "io/tpr.hpp"
#include "io/trajectory.hpp"
#include "md/step/simulation.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"

// Each input in data/forces, against the energies and forces that GROMACS stored beside it.
namespace wavemd::md {
namespace {

// Both engines approximate the real-space Ewald force, to about the 1e-5 of the unscreened force that the cut-off
// drops, and an atom has some 300 such partners. The errors add at random; this is a share of the RMS force.
constexpr double gromacsForceShare = 2e-4;
// GROMACS sums energies in floats: a term of 1e5 parts is off by sqrt(1e5) roundings of 6e-8.
constexpr double gromacsEnergyShare = 2e-5;
// A term whose parts cancel, or that is a square of small differences of float positions, in kJ/mol.
constexpr double gromacsEnergyFloor = 5e-3;

void expectEnergiesOfGromacs(const System& system, const StepReport& report, const io::EnergyFile& stored) {
    const auto frame = std::ranges::find(stored.frames, report.step, &io::EnergyFrame::step);
    ASSERT_NE(frame, stored.frames.end());
    const std::vector<io::EnergyColumn> columns = io::energyColumns(system, {});
    for (std::size_t term = 0; stored.names.at(term).name != "Kinetic En."; ++term) {
        const std::string& name = stored.names[term].name;
        ASSERT_EQ(columns.at(term).label.name, name);
        const double expected = frame->terms[term].value;
        EXPECT_NEAR(columns[term].read(report.energies.value()), expected,
                    gromacsEnergyShare * std::abs(expected) + gromacsEnergyFloor)
            << name;
    }
}

void expectResultsOfGromacs(gpu::Device* device) {
    int inputs = 0;
    for (std::filesystem::path path : std::filesystem::directory_iterator(WAVEMD_DATA_DIR "/forces")) {
        if (path.extension() != ".tpr") continue;
        SCOPED_TRACE(path);
        ++inputs;
        const System system = io::readTpr(path).system;
        const io::Frame frame = io::readFrames(path.replace_extension(".trr")).at(0);
        const StepReport report = makeSimulation(device, system, {})->evaluate(frame.step, frame.x, frame.box);

        std::vector<Double3> expected;
        for (const Float3& force : frame.f) expected.push_back(force.as<double>());
        EXPECT_TRUE(test::within(report.f, expected, gromacsForceShare * test::rootMeanSquare(expected)));
        expectEnergiesOfGromacs(system, report, io::readEdr(path.replace_extension(".edr")));
    }
    EXPECT_GE(inputs, 5);
}

WAVEMD_ON_EVERY_DEVICE(BesideGromacs);

TEST_P(BesideGromacs, EnergiesAndForcesAgree) { expectResultsOfGromacs(&device()); }

TEST(ReferenceBesideGromacs, EnergiesAndForcesAgree) { expectResultsOfGromacs(nullptr); }

}  // namespace
}  // namespace wavemd::md
