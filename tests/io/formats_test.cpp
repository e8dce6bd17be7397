#include <fmt/core.h>

#include <random>

#include "io/edr.hpp"
#include "io/files.hpp"
#include "io/gro.hpp"
#include "io/pdb.hpp"
#include "io/tpr.hpp"
#include "io/trajectory.hpp"
#include "io/trr.hpp"
#include "io/xtc.hpp"

namespace wavemd::io {
namespace {

FrameView viewOf(const Frame& frame) { return {frame.step, frame.time, frame.box, frame.x, frame.v, frame.f}; }

std::vector<Frame> framesIn(std::string_view bytes, const std::string& name) {
    TrajectoryReader reader(asBytes(bytes), name);
    std::vector<Frame> frames;
    while (std::optional<Frame> frame = reader.next()) frames.push_back(*frame);
    return frames;
}

double largestDifference(const std::vector<Float3>& a, const std::vector<Float3>& b) {
    EXPECT_EQ(a.size(), b.size());
    double largest = 0;
    for (std::size_t i = 0; i < 3 * std::min(a.size(), b.size()); ++i) {
        const int axis = static_cast<int>(i % 3);
        largest = std::max(largest, std::abs(static_cast<double>(a[i / 3][axis]) - b[i / 3][axis]));
    }
    return largest;
}

TEST(Trr, ReadsAndWritesGromacssBytes) {
    for (const char* name : {"water.trr", "small.trr"}) {
        std::string bytes;
        for (const Frame& frame : readFrames(dataFile(name))) bytes += encodeTrr(viewOf(frame));
        EXPECT_TRUE(bytes == contentsOf(dataFile(name))) << name;
    }
    const Frame first = readFrames(dataFile("water.trr")).at(0);
    EXPECT_EQ(first.v, readTpr(dataFile("water.tpr")).system.start.v);
}

TEST(Xtc, CompressesExactPositionsToGromacssBytes) {
    const std::string expected = contentsOf(dataFile("water.xtc"));
    for (const Frame& frame : readFrames(dataFile("water.trr"))) {
        EXPECT_NE(expected.find(encodeXtc(viewOf(frame), 1000)), std::string::npos) << frame.step;
    }
}

TEST(Xtc, ReadsAndWritesGromacssBytes) {
    for (const char* name : {"water.xtc", "charmm.xtc"}) {
        std::string bytes;
        for (const Frame& frame : readFrames(dataFile(name))) bytes += encodeXtc(viewOf(frame), 1000);
        EXPECT_TRUE(bytes == contentsOf(dataFile(name))) << name;
    }
}

TEST(Xtc, KeepsRandomWalksOfAnyLengthAndScaleToTheirPrecision) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (int trial = 0; trial < 300; ++trial) {
        const float extent =
            std::pow(10.0F, 2 + 3.9F * uniform(random));  // up to 8e5 nm, where components are stored apart
        Frame frame{.x = std::vector<Float3>(1 + trial % 60)};
        Float3 position;
        for (Float3& x : frame.x) {
            const Float3 step{uniform(random), uniform(random), uniform(random)};
            x = position = random() % 5 == 0 ? step * extent
                                             : position + step * (extent / static_cast<float>(100 + trial * trial));
        }
        const double halfUnitAndFourRoundings = 0.5e-3 + 4 * 0x1p-24 * 2 * extent;
        EXPECT_LE(largestDifference(framesIn(encodeXtc(viewOf(frame), 1000), "a.xtc").at(0).x, frame.x),
                  halfUnitAndFourRoundings)
            << trial;
    }
}

TEST(Xtc, NamesAnAtomThatItCannotStore) {
    for (const float value : {3e6F, std::numeric_limits<float>::quiet_NaN()}) {
        Frame frame{.step = 12, .x = std::vector<Float3>(20)};
        frame.x[6].y = value;
        EXPECT_THAT([&] { encodeXtc(viewOf(frame), 1000); }, failsSaying("step 12", "atom 7"));
    }
}

TEST(Formats, OnlyTheStepOfATrajectoryWrapsAt32Bits) {
    constexpr std::int64_t step = (std::int64_t{1} << 32) + 5;
    const Frame frame{.step = step, .x = {{1, 2, 3}}};
    EXPECT_EQ(framesIn(encodeTrr(viewOf(frame)), "a.trr").at(0).step, 5);
    EXPECT_EQ(framesIn(encodeXtc(viewOf(frame), 1000), "a.xtc").at(0).step, 5);
    const std::string energies =
        encodeEdrHeader(std::vector<EnergyName>{{"Bond", "kJ/mol"}}) + encodeEdrFrame({.step = step, .terms = {{1}}});
    EXPECT_EQ(parseEdr(asBytes(energies), "a.edr").frames.at(0).step, step);
}

TEST(Edr, ReadsAndWritesGromacssBytes) {
    const EnergyFile file = readEdr(dataFile("water.edr"));
    std::string bytes = encodeEdrHeader(file.names);
    for (const EnergyFrame& frame : file.frames) bytes += encodeEdrFrame(frame);
    EXPECT_TRUE(bytes == contentsOf(dataFile("water.edr")));

    // The second frame covers steps 1 to 10, with samples at 5 and 10. Two samples a, b have (a - b)^2 / 2.
    const EnergyFrame& frame = file.frames.at(1);
    EXPECT_THAT(frame, testing::FieldsAre(10, 0.02, 0.002, 10, 2, testing::_, testing::IsEmpty()));
    const EnergyValue& term = frame.terms.at(0);
    const double difference = 2 * term.value - term.sum;
    const double roundingOfSum = 2 * 0x1p-23 * std::abs(term.sum);
    EXPECT_NEAR(std::sqrt(2 * term.squaredDeviations), std::abs(difference), roundingOfSum);
}

TEST(Gro, ReadsAndWritesGromacssText) {
    for (const std::string name : {"water", "small"}) {
        const Frame frame = readFrames(dataFile(name + ".gro")).at(0);
        EXPECT_EQ(encodeGro(readTpr(dataFile(name + ".tpr")).system.topology, viewOf(frame)),
                  contentsOf(dataFile(name + ".gro")));
    }
}

TEST(Gro, NumbersTheResiduesOfAPeptideAndItsWaterAsGromacsDoes) {
    const std::string path = dataFile("systems/peptide.gro");
    EXPECT_EQ(encodeGro(readTpr(dataFile("peptide.tpr")).system.topology, viewOf(readFrames(path).at(0))),
              contentsOf(path));
}

TEST(Gro, KeepsItsColumnsWhenAValueIsLarge) {
    const md::System system = readTpr(dataFile("small.tpr")).system;
    Frame frame{.box = system.start.box, .x = system.start.x, .v = system.start.v};
    frame.v[0] = {-123.5F, 1, 2};
    EXPECT_EQ(framesIn(encodeGro(system.topology, viewOf(frame)), "a.gro").at(0).v.at(0), frame.v[0]);
}

TEST(Gro, ReadsOtherPrecisionsAndSeveralFrames) {
    const std::string atoms = "\n1\n    1SOL     OW    1   1.23456-100.00001   0.50000\n 2 3 4\n";
    const std::vector<Frame> frames = framesIn("A" + atoms + "A t= 2.5 step= 5000000000" + atoms, "a.gro");
    ASSERT_EQ(frames.size(), 2U);
    EXPECT_FALSE(frames[0].hasTime || frames[0].hasStep);
    EXPECT_THAT(frames[1], testing::FieldsAre(5'000'000'000, 2.5, true, true, diagonalMatrix(Double3{2, 3, 4}),
                                              testing::ElementsAre(Float3{1.23456F, -100.00001F, 0.5F}),
                                              testing::IsEmpty(), testing::IsEmpty(), testing::_));
}

TEST(Pdb, WritesGromacssRecordsAndReadsThemBack) {
    const Frame frame = readFrames(dataFile("small.gro")).at(0);
    const std::string text = encodePdb(readTpr(dataFile("small.tpr")).system.topology, viewOf(frame));
    const std::string expected = contentsOf(dataFile("small.pdb"));
    EXPECT_EQ(text.substr(text.find("CRYST1")), expected.substr(expected.find("CRYST1")));

    const Frame again = framesIn(text, "A.PDB").at(0);
    EXPECT_EQ(again.x, frame.x);                  // a .pdb has one more digit than a .gro
    constexpr double angleRounding = 2.5 * 2e-4;  // 2.5 nm times twice the 0.005 degrees that an angle is rounded by
    for (int row = 0; row < 3; ++row) EXPECT_LT(norm(again.box[row] - frame.box[row]), angleRounding);
}

TEST(Pdb, OneBoxServesAllModels) {
    const std::string model = "MODEL\nHETATM    1  OW  SOL     1      10.000-200.000  30.000\nENDMDL\n";
    const std::vector<Frame> frames =
        framesIn("CRYST1   20.000   30.000   40.000  90.00  90.00  90.00\n" + model + model + "END\n", "a.pdb");
    ASSERT_EQ(frames.size(), 2U);
    EXPECT_EQ(frames[1].box, diagonalMatrix(Double3{2, 3, 4}));
    EXPECT_THAT(frames[1].x, testing::ElementsAre(Float3{1, -20, 3}));
}

TEST(StructureFiles, ReadTheSameWithOtherLineEndsAndTrailingBlanks) {
    for (const char* name : {"small.gro", "small.pdb"}) {
        const std::string text = contentsOf(dataFile(name));
        const std::string expected = encodeTrr(viewOf(framesIn(text, name).at(0)));
        for (const std::string& variant :
             {replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), replaced(text, "\n", "  \n"),
              text + "\n \n\r\n", text.substr(0, text.size() - 1), "\xEF\xBB\xBF" + text}) {
            const std::vector<Frame> frames = framesIn(variant, name);
            ASSERT_EQ(frames.size(), 1U);
            EXPECT_TRUE(encodeTrr(viewOf(frames[0])) == expected) << variant;
        }
    }
}

TEST(StructureFiles, NameTheLineThatIsWrong) {
    const auto groWith = [](const char* atom, const char* box) {
        return [=] { framesIn(fmt::format("A\n1\n    1SOL     OW    1{}\n{}", atom, box), "a.gro"); };
    };
    EXPECT_THAT(groWith("   1.000   2.000   3,000", "1 1 1"), failsSaying("a.gro", "line 3", "coordinate"));
    EXPECT_THAT(groWith("   1.000   2.000     nan", "1 1 1"), failsSaying("a.gro", "line 3", "coordinate"));
    EXPECT_THAT(groWith("   1.000   2.000   3.000", "1 1"), failsSaying("a.gro", "line 4", "box"));
    EXPECT_THAT(groWith("   1.000   2.000   3.000", ""), failsSaying("a.gro", "ends before the box"));
    EXPECT_THAT([] { framesIn("TITLE\nATOM      1  OW  SOL     1      10.000  20.000  30", "a.pdb"); },
                failsSaying("a.pdb", "line 2", "cut short"));
}

}  // namespace
}  // namespace wavemd::io
