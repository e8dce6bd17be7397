#include "io/output_file.hpp"

#include <unistd.h>

#include "io/files.hpp"

namespace wavemd::io {
namespace {

class OutputFileTest : public testing::Test {
protected:
    void TearDown() override { ::unlink(path_.c_str()); }

    std::string path_ = testing::TempDir() + "wavemd-output-" + std::to_string(::getpid());
};

TEST_F(OutputFileTest, MarksItsLengthAndMd5) {
    OutputFile file(path_);
    file.write("abc");
    const FileMark expected{
        path_,
        3,
        3,
        {0x90, 0x01, 0x50, 0x98, 0x3c, 0xd2, 0x4f, 0xb0, 0xd6, 0x96, 0x3f, 0x7d, 0x28, 0xe1, 0x7f, 0x72}};  // RFC 1321
    EXPECT_EQ(file.mark(), expected);
}

TEST_F(OutputFileTest, SumsOnlyTheLastMebibyte) {
    const std::string tail(1 << 20, 'x');
    writeFile(path_, "one" + tail);
    const FileMark mark = OutputFile(path_, OutputFile::Mode::append).mark();
    const auto matchesAs = [&](const std::string& bytes) {
        writeFile(path_, bytes);
        return OutputFile(path_, OutputFile::Mode::append).matches(mark);
    };
    EXPECT_TRUE(matchesAs("two" + tail + "more"));
    EXPECT_FALSE(matchesAs("oney" + tail));
    EXPECT_FALSE(matchesAs(tail));
}

TEST_F(OutputFileTest, GoesOnFromWhereItWasCut) {
    writeFile(path_, "kept, dropped");
    OutputFile file(path_, OutputFile::Mode::append);
    file.truncate(6);
    file.write("new");
    EXPECT_EQ(contentsOf(path_), "kept, new");
    EXPECT_EQ(file.length(), 9);
}

TEST_F(OutputFileTest, HoldsItsLockUntilItCloses) {
    writeFile(path_, "log");
    OutputFile second(path_, OutputFile::Mode::append);
    {
        OutputFile first(path_, OutputFile::Mode::append);
        EXPECT_TRUE(first.tryLock());
        EXPECT_FALSE(second.tryLock());
    }
    EXPECT_TRUE(second.tryLock());
}

TEST_F(OutputFileTest, NamesTheFileAndTheCauseOfAFailure) {
    EXPECT_THAT([&] { OutputFile(path_, OutputFile::Mode::append); }, failsSaying(path_, "No such file"));
    ASSERT_EQ(::symlink("/dev/full", path_.c_str()), 0);
    EXPECT_THAT([&] { writeFile(path_, "frame"); }, failsSaying(path_, "disk or your quota is full"));
}

}  // namespace
}  // namespace wavemd::io
