#include <random>

#include "fuzz/any_file.hpp"
#include "io/file_name.hpp"
#include "io/files.hpp"

namespace wavemd::io {
namespace {

constexpr std::array sampleFiles{"chain.tpr",  "chain-2019.tpr", "small.cpt", "water.edr",
                                 "charmm.xtc", "small.trr",      "small.gro", "small.pdb"};

/// The message, or nothing if the file reads.
std::string complaintAbout(std::string_view bytes, const std::string& name) {
    try {
        readAnyFile(asBytes(bytes), name);
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

TEST(BadInput, AMissingOrEmptyFileOrAFolderIsNamed) {
    const std::string empty = testing::TempDir() + "wavemd-empty.tpr";
    writeFile(empty, "");
    EXPECT_THAT([&] { readTpr(empty); }, failsSaying(empty, "empty."));
    EXPECT_THAT([] { readCheckpoint("absent.cpt"); }, failsSaying("absent.cpt", "No such file"));
    EXPECT_THAT([] { readTpr(WAVEMD_DATA_DIR); }, failsSaying(WAVEMD_DATA_DIR, "not a regular file"));
    EXPECT_THAT([] { readFrames(dataFile("water.edr")); }, failsSaying("water.edr", ".xtc, .trr, .gro and .pdb"));
}

TEST(BadInput, AFileOfTheWrongKindIsRefused) {
    for (const std::string actual : sampleFiles) {
        for (const std::string name : sampleFiles) {
            const std::string complaint = complaintAbout(contentsOf(dataFile(actual)), name);
            EXPECT_EQ(complaint.find(name) != std::string::npos, extensionOf(actual) != extensionOf(name))
                << actual << " as " << name;
        }
    }
}

TEST(BadInput, ACutInputOrCheckpointIsAlwaysRefused) {
    for (const std::string name : {"chain.tpr", "chain-2019.tpr", "small.cpt"}) {
        const std::string bytes = contentsOf(dataFile(name));
        constexpr std::size_t padding = 3;
        for (std::size_t length = 0; length + padding < bytes.size(); length += 7) {
            ASSERT_THAT(complaintAbout(bytes.substr(0, length), name), testing::HasSubstr(name)) << length;
        }
    }
}

TEST(BadInput, ACutFrameIsRefused) {
    for (const std::string name : {"water.edr", "charmm.xtc", "small.trr"}) {
        const std::string bytes = contentsOf(dataFile(name));
        EXPECT_THAT(complaintAbout(bytes.substr(0, bytes.size() - 8), name), testing::HasSubstr("cut short"));
    }
}

// Any other exception, such as a failed allocation, fails the test.
TEST(BadInput, AWildCountIsHarmlessOrRefusedByName) {
    std::mt19937 random(1);
    for (const std::string name : sampleFiles) {
        const std::string bytes = contentsOf(dataFile(name));
        int refusals = 0;
        for (int trial = 0; trial < 400; ++trial) {
            const int value = std::array{-1, 0x7fffffff, 0x10000000, 70000}[trial % 4];
            const std::string complaint =
                complaintAbout(withInteger(bytes, random() % (bytes.size() - 4), value), name);
            refusals += complaint.empty() ? 0 : 1;
            ASSERT_TRUE(complaint.empty() || complaint.starts_with("Cannot read " + name)) << complaint;
        }
        EXPECT_GT(refusals, 0) << name;
    }
}

}  // namespace
}  // namespace wavemd::io
