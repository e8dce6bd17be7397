#include "base/error.hpp"
#include "io/bonded_tables.hpp"
#include "io/safe_files.hpp"
#include "io/xvg.hpp"
#include "support/sandbox.hpp"

namespace wavemd::io {
namespace {

using Tables = test::Sandbox;

std::vector<std::vector<double>> rowsIn(const std::string& text) {
    writeFile("table.xvg", text);
    std::vector<std::vector<double>> rows;
    for (const TableRow& row : readTable("table.xvg")) rows.push_back(row.numbers);
    return rows;
}

std::string bondedTableError(const std::string& text, const std::string& name = "table_b2.xvg") {
    writeFile(name, text);
    md::Topology topology;
    topology.interactions[md::InteractionKind::tabulatedBond].add({0, 1}, {1, 2});
    try {
        const std::vector<std::string> notes = readBondedTables(std::vector{name}, topology);
        return notes.empty() ? "" : notes[0];
    } catch (const Error& error) {
        return error.what();
    }
}

TEST_F(Tables, OfBondsNameWhatIsWrongWithThem) {
    using testing::HasSubstr;
    EXPECT_EQ(bondedTableError("0 1e30 1\n1 2 0\n"), "");
    EXPECT_THAT(bondedTableError("0 1 1\n1 2 0\n", "table_b12.xvg"), HasSubstr("ends in _b2.xvg"));
    EXPECT_THAT(bondedTableError("# r\n0.1 1 1\n1 2 0\n"), HasSubstr("line 2: the table must start at 0"));
    EXPECT_THAT(bondedTableError("0 1 1\n1 2 0\n\n2.5 2 0\n"), HasSubstr("line 4: x is not evenly spaced"));
    EXPECT_THAT(bondedTableError("0 1\n1 2\n"), HasSubstr("line 1: a row needs three numbers"));
    EXPECT_THAT(bondedTableError("0 1 1\n1 2 1\n2 3 1\n"), HasSubstr("from minus the slope"));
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
