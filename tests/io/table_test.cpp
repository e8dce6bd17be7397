#include "io/safe_files.hpp"
#include "io/xvg.hpp"
#include "support/sandbox.hpp"

namespace wavemd::io {
namespace {

using Tables = test::Sandbox;

std::vector<std::vector<double>> rowsIn(const std::string& text) {
    writeFile("table.xvg", text);
    return readTable("table.xvg");
}

TEST_F(Tables, ReadTheSameHoweverTheyWereSaved) {
    const std::vector<std::vector<double>> expected{{0.5, -1, 20}, {1, 2.25, 0}};
    for (const char* text : {"# x\n@ title \"y\"\n0.5 -1 2e1\n\n  1\t2.25  0 # last\n&\n",
                             "\uFEFF0.5 -1 20\r\n1 2.25 0\r\n\r\n", "0.5 -1 20\r1 2.25 0", "0.5,-1,20\n1,2.25,0\n",
                             "\"0.5\", -1, 20\n1, 2.25, 0\n", "0,5;-1;20\n1;2,25;0\n", "0,5\t-1\t20\n1\t2,25\t0\n"}) {
        EXPECT_EQ(rowsIn(text), expected) << text;
    }
}

TEST_F(Tables, AnErrorNamesTheFileAndTheLine) {
    for (const char* text : {"1 2\n\n3\n", "1 2\n\n3 x\n", "1 2\n\n3 nan\n"}) {
        EXPECT_THAT([&] { rowsIn(text); },
                    testing::ThrowsMessage<std::exception>(testing::ContainsRegex("table.xvg.*line 3")));
    }
}

}  // namespace
}  // namespace wavemd::io
