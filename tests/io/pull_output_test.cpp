#include "io/pull_output.hpp"

#include <gtest/gtest.h>

#include <array>
#include <numbers>

#include "base/error.hpp"
#include "io/pull_state.hpp"

namespace wavemd::io {
namespace {

pull::Settings distanceAndAngle() {
    return {.coordinates = {{.dimensions = {false, false, true}},
                            {.geometry = pull::Geometry::angle, .dimensions = {true, true, false}}}};
}

std::vector<pull::Row> twoPullRows() {
    const pull::CoordinateRow distance{{1.25, 1, {{{1, 2, 3}}}, {{{4, 5, 6}, {7, 8, 9}}}}, -1234567.8, 0.5};
    const pull::CoordinateRow angle{{std::numbers::pi / 2, std::numbers::pi, {{{1, 2, 3}, {4, 5, 6}}}}, 1e-5, 2};
    return {{0, 0, true, false, {distance, angle}}, {5, 0.01, false, true, {distance, angle}}};
}

TEST(PullOutput, EachFileTakesItsOwnRows) {
    EXPECT_EQ(pullValuesText(distanceAndAngle(), twoPullRows()), "0.0000\t1.25\t90\n");
    EXPECT_EQ(pullForcesText(twoPullRows()), "0.0100\t-1.23457e+06\t1e-05\n");
    EXPECT_EQ(pullWorkText(std::array{1}, twoPullRows()), "0.0000\t2\n0.0100\t2\n");
}

TEST(PullOutput, FurtherColumnsCoverTheActiveDimensions) {
    pull::Settings settings = distanceAndAngle();
    settings.printReference = settings.printComponents = settings.printCentres = true;
    EXPECT_EQ(pullValuesText(settings, twoPullRows()),
              "0.0000\t1.25\t1\t3\t6\t9\t90\t180\t1\t2\t4\t5\t0\t0\t0\t0\t0\t0\t0\t0\n");
    const std::string header = pullValuesHeader(settings);
    for (const char* part : {"Position (nm, deg)", "s0 legend \"1\"", "s1 legend \"1 ref\"", "s2 legend \"1 dZ\"",
                             "s3 legend \"1 g 1 Z\"", "s10 legend \"2 g 3-4 dY\"", "s18 legend \"2 g 4 Y\""}) {
        EXPECT_NE(header.find(part), std::string::npos) << part;
    }
}

pull::State examplePullState() {
    return {{{}, {0.1, 1. / 3, -7}}, {{twoPullRows()[0].coordinates[1].observed, 0.1, 1e-300, -2}}, 3, 4, true, 0.7};
}

TEST(PullOutput, AStateComesBackExactlyAtItsOwnStep) {
    const std::string text = pullStateText(examplePullState(), 5000000000);
    EXPECT_FALSE(parsePullState(text, 5));
    const pull::State state = parsePullState(text, 5000000000).value_or(pull::State{});
    EXPECT_EQ(state.previousCentres, examplePullState().previousCentres);
    EXPECT_EQ(state.coordinates.at(0).observedSum.value, std::numbers::pi / 2);
    EXPECT_EQ(state.coordinates.at(0).work, 1e-300);
    EXPECT_EQ(pullStateText(state, 5000000000), text);
}

TEST(PullOutput, ADamagedStateIsRefused) {
    const std::string text = pullStateText(examplePullState(), 5);
    for (std::size_t size = 0; size + 1 < text.size(); ++size) {
        EXPECT_THROW(parsePullState(text.substr(0, size), 5), Error) << size;
    }
    EXPECT_THROW(parsePullState("wavemd-pull-state 2\n", 5), Error);
    EXPECT_THROW(parsePullState("wavemd-pull-state 1 step 5 centres 99999999999", 5), Error);
}

}  // namespace
}  // namespace wavemd::io
