#include "io/files.hpp"
#include "io/tpr.hpp"

namespace wavemd::io {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

std::string wordsOf(std::initializer_list<double> reals, std::initializer_list<int> integersBefore = {}) {
    XdrWriter out;
    for (const int value : integersBefore) out.integer(value);
    for (const double value : reals) out.real(value);
    return out.take();
}

std::string zeros(std::size_t words) { return std::string(4 * words, '\0'); }

/// The input of chain-2019.tpr in an older format. No package has a GROMACS that writes those, so its fields are put in
/// and taken out here, from the end of the file on.
std::string inFormat(int version, double longListRadius = 0.7, int implicitSolvent = 0) {
    std::string bytes = contentsOf(dataFile("chain-2019.tpr"));
    XdrWriter firstStep;
    firstStep.integer64(3'000'000'000);
    const std::size_t anchor = bytes.find(firstStep.take());
    const auto splice = [&](int before, std::size_t word, std::size_t words, const std::string& by) {
        if (version < before) bytes.replace(anchor + 4 * word, 4 * words, by);
    };
    splice(111, 257, bytes.size(), "");                                          // the tree of modules
    splice(111, 252, 0, zeros(2) + wordsOf({0.5, 3, 2, 4}, {1, 1}) + zeros(2));  // the field, along y
    splice(112, 217, 1, "");                                                     // awh
    splice(116, 215, 2, "");                                                     // the pull averages
    splice(107, 196, 5, wordsOf({}, {2, 1, 0, 0}));                              // groups, type and geometry
    splice(114, 154, 1, "");                                                     // pull-pbc-ref-prev-step-com
    splice(109, 150, 0, zeros(1));                                               // pull-print-com2
    splice(106, 144, 0, zeros(1));                                               // adress
    splice(113, 39, 0, zeros(4) + wordsOf({}, {implicitSolvent}) + zeros(7));
    splice(108, 26, 0, wordsOf({longListRadius}));
    const std::size_t atomTypes = bytes.find(wordsOf({}, {0, 2, 6, 0, 0}));  // two, with their atomic numbers
    bytes.insert(atomTypes + 16, zeros(4)).insert(atomTypes + 8, zeros(6));
    return withInteger(bytes, 28, version);
}

RunInput parse(const std::string& bytes) { return parseTpr(asBytes(bytes), "old.tpr"); }

/// Those of GROMACS 5.1, 2016 and 2018.
using OldTpr = testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(Versions, OldTpr, testing::Values(103, 110, 112));

TEST_P(OldTpr, HoldsTheSameRunAsANewOne) {
    const RunInput expected = readTpr(dataFile("chain-2019.tpr"));
    const RunInput input = parse(inFormat(GetParam()));
    EXPECT_THAT(input.unsupported, IsEmpty());
    EXPECT_EQ(input.system.start.x, expected.system.start.x);
    EXPECT_EQ(input.system.topology.freezeGroups.numbers, expected.system.topology.freezeGroups.numbers);

    const md::Settings& settings = input.system.settings;
    EXPECT_EQ(settings.coulomb.cutOff, 0.7F);
    EXPECT_EQ(settings.pme.grid, (Int3{36, 36, 36}));
    EXPECT_EQ(settings.seed, 7);
    EXPECT_THAT(settings.electricField.y, FieldsAre(0.5, 2, 3, 4));
    EXPECT_THAT(settings.thermostat.groups.at(0).annealingPoints, ElementsAre(FieldsAre(0, 300), FieldsAre(4, 320)));

    const pull::Settings pulling = input.pull.value_or(pull::Settings{});
    EXPECT_EQ(pulling.valueInterval, 50);
    EXPECT_THAT(pulling.coordinates.at(0).groups, ElementsAre(2, 1));
    EXPECT_EQ(pulling.coordinates.at(0).forceConstant, 123);
}

TEST(OldTprs, NameTheFeaturesThatGromacsHasDroppedToo) {
    EXPECT_THAT(parse(inFormat(103, 1.4, 1)).unsupported,
                ElementsAre("rlistlong above rlist", "implicit-solvent = GBSA"));
}

}  // namespace
}  // namespace wavemd::io
