#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <tuple>

#include "cli/commands.hpp"
#include "io/edr.hpp"
#include "pull/rig.hpp"

// Twenty steps of the real mdrun on 216 waters, against what GROMACS wrote for the same inputs. scripts/make-data
// remakes both. A miscompiled kernel of any stage shows here.
namespace wavemd::pull::test {
namespace {

struct ComparedTerm {
    const char* name;
    double tolerance;  // relative to the term's largest magnitude in GROMACS's run
};

// Two float engines that sum in different orders agree to about 1e-6 at first, and twenty steps of chaos add an order
// of magnitude. The pressure is a difference of kinetic and virial parts, each with that error.
constexpr double energyTolerance = 1e-4;
constexpr double pressureTolerance = 2e-4;
constexpr std::array comparedTerms{
    ComparedTerm{"COM Pull En.", energyTolerance}, ComparedTerm{"Potential", energyTolerance},
    ComparedTerm{"Kinetic En.", energyTolerance}, ComparedTerm{"Pressure", pressureTolerance}};

std::vector<double> seriesOf(const io::EnergyFile& file, const char* name) {
    const auto column = std::ranges::find(file.names, name, &io::EnergyName::name) - file.names.begin();
    std::vector<double> series;
    for (const io::EnergyFrame& frame : file.frames) series.push_back(frame.terms.at(column).value);
    return series;
}

void expectTerm(const ComparedTerm& term, const io::EnergyFile& got, const io::EnergyFile& expected) {
    const std::vector<double> ours = seriesOf(got, term.name);
    const std::vector<double> theirs = seriesOf(expected, term.name);
    const double allowed =
        term.tolerance * std::abs(std::ranges::max(theirs, {}, [](double v) { return std::abs(v); }));
    for (std::size_t frame = 0; frame < theirs.size(); ++frame) {
        EXPECT_TRUE(std::abs(ours[frame] - theirs[frame]) <= allowed)
            << fmt::format("{} at step {} is {:.8g}, and GROMACS has {:.8g}; the tolerance is {:.3g} ({:g} relative)",
                           term.name, expected.frames[frame].step, ours[frame], theirs[frame], allowed, term.tolerance);
    }
}

using PullIntegrationTest = testing::TestWithParam<std::tuple<std::string, Backend>>;

TEST_P(PullIntegrationTest, WithinTolerances) {
    const auto& [name, backend] = GetParam();
    const std::string input = fmt::format("{}/pull-{}", WAVEMD_DATA_DIR, name);
    std::string folder = testing::TempDir() + "wavemd-pull-XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    ASSERT_EQ(cli::runProgram({"mdrun", "-s", input + ".tpr", "-deffnm", folder + "/run", "-backend",
                               backendLabel(backend), "-notunepme", "-quiet"}),
              0);
    const io::EnergyFile got = io::readEdr(folder + "/run.edr");
    std::filesystem::remove_all(folder);

    const io::EnergyFile expected = io::readEdr(input + ".edr");
    ASSERT_EQ(expected.frames.size(), 5);
    ASSERT_EQ(got.frames.size(), 5);
    for (const ComparedTerm& term : comparedTerms) expectTerm(term, got, expected);
}

std::string setUpLabel(const testing::TestParamInfo<PullIntegrationTest::ParamType>& info) {
    std::string label = std::get<0>(info.param) + "_" + backendLabel(std::get<1>(info.param));
    std::ranges::replace(label, '-', '_');
    return label;
}

INSTANTIATE_TEST_SUITE_P(SetUps, PullIntegrationTest,
                         testing::Combine(testing::Values("umbrella-3d", "umbrella-2d", "constraint", "transformation",
                                                          "cylinder"),
                                          testing::ValuesIn(allBackends())),
                         setUpLabel);

}  // namespace
}  // namespace wavemd::pull::test
