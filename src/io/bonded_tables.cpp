#include "io/bonded_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "io/input_file.hpp"
#include "io/xvg.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/units.hpp"

namespace wavemd::io {
namespace {

/// The slopes, per point, of the cubic spline through `values`. Its third derivative at the start is that of the first
/// four points, and likewise at the end, unless it ends flat.
std::vector<double> splineSlopes(std::span<const double> values, bool endsFlat) {
    const std::size_t last = values.size() - 1;
    const auto third = [&](std::size_t k) { return values[k + 3] - values[k] - 3 * (values[k + 2] - values[k + 1]); };
    // s[k - 1] + 4 s[k] + s[k + 1] = 3 (v[k + 1] - v[k - 1]), as s[k] = slopes[k] - shares[k] s[k + 1].
    std::vector<double> slopes{2 * (values[1] - values[0]) + third(0) / 6};
    std::vector<double> shares{1};
    for (std::size_t k = 1; k < last; ++k) {
        shares.push_back(1 / (4 - shares.back()));
        slopes.push_back((3 * (values[k + 1] - values[k - 1]) - slopes.back()) * shares.back());
    }
    const double lastTwo = 2 * (values[last] - values[last - 1]) + third(last - 3) / 6;
    slopes.push_back(endsFlat ? 0 : (lastTwo - slopes.back()) / (1 - shares.back()));
    for (std::size_t k = last; k-- > 0;) slopes[k] -= shares[k] * slopes[k + 1];
    return slopes;
}

/// A table whose forces are all zero gets them from its potential, between the zeros at its two ends.
void deriveSlopes(const std::string& path, md::BondedTable& table) {
    const auto isSet = [](double value) { return value != 0; };
    const std::vector<double>& values = table.values;
    const auto first = std::ranges::find_if(values, isSet);
    if (first == values.end() || std::ranges::any_of(table.slopes, isSet)) return;
    if (table.atoms == 4) failToRead(path, "its forces are all zero, and a dihedral table must give them");
    const auto end = std::find_if(values.rbegin(), values.rend(), isSet).base();
    const bool endsFlat = values.end() - end >= 2;
    const std::span<const double> used(first, endsFlat ? end + 1 : values.end());
    if (used.size() < 4) failToRead(path, "its forces are all zero, and it has too few values to derive them from");
    std::ranges::transform(splineSlopes(used, endsFlat), table.slopes.begin() + (first - values.begin()),
                           [&](double slope) { return slope / table.spacing; });
}

/// The mean relative difference between the slopes and the differences of the values.
double slopeMismatch(const md::BondedTable& table) {
    double sum = 0;
    int count = 0;
    for (std::size_t k = 1; k + 1 < table.values.size(); ++k) {
        if (table.values[k - 1] == 0 || table.values[k + 1] == 0 || table.slopes[k] == 0) continue;
        const double numeric = (table.values[k + 1] - table.values[k - 1]) / (2 * table.spacing);
        sum += 2 * std::abs(numeric - table.slopes[k]) / (std::abs(numeric) + std::abs(table.slopes[k]));
        ++count;
    }
    return sum / std::max(count, 1);
}

md::BondedTable readBondedTable(const std::string& path, int atoms, int number) {
    const std::vector<TableRow> rows = readTable(path);
    if (rows.size() < 2) failToRead(path, "a table needs at least two rows");
    const auto require = [&](bool holds, const TableRow& row, const std::string& cause) {
        if (!holds) failToRead(path, fmt::format("line {}: {}", row.line, cause));
    };
    require(rows[0].numbers.size() == 3, rows[0], "a row needs three numbers: x, the potential and the force");
    const double start = atoms == 4 ? -180 : 0;
    const double end = rows.back().numbers[0];
    require(rows[0].numbers[0] == start, rows[0], fmt::format("the table must start at {}", start));
    require(atoms == 2 ? end > 0 : end == 180, rows.back(), atoms == 2 ? "x must rise" : "the table must end at 180");

    const double unit = atoms == 2 ? 1 : md::radiansPerDegree;
    md::BondedTable table{atoms, number, (end - start) * unit / static_cast<double>(rows.size() - 1)};
    for (std::size_t k = 0; k < rows.size(); ++k) {
        const auto gapBefore = [&](std::size_t row) { return rows[row].numbers[0] - rows[row - 1].numbers[0]; };
        require(k < 2 || std::abs(gapBefore(k) - gapBefore(1)) < 0.01 * gapBefore(1), rows[k],
                "x is not evenly spaced");
        table.values.push_back(rows[k].numbers[1]);
        table.slopes.push_back(-rows[k].numbers[2] / unit);
    }
    deriveSlopes(path, table);
    return table;
}

}  // namespace

std::vector<std::string> readBondedTables(std::span<const std::string> paths, md::Topology& topology) {
    std::set<std::pair<int, int>> needed;
    for (const md::InteractionRow& row : md::interactionTable) {
        const md::InteractionList& list = topology.interactions[row.kind];
        for (std::size_t i = 0; md::isTabulated(row.kind) && i < list.size(); ++i)
            needed.emplace(row.atoms, std::lround(list.parametersOf(i)[1]));
    }
    std::vector<std::string> notes;
    for (const auto& [atoms, number] : needed) {
        const std::string ending = fmt::format("_{}{}.xvg", "bad"[atoms - 2], number);
        const auto path = std::ranges::find_if(paths, [&](const std::string& each) { return each.ends_with(ending); });
        if (path == paths.end())
            throw Error(fmt::format("The topology has tabulated terms, so -tableb needs a file whose name ends in {}.",
                                    ending));
        constexpr double tolerated = 0.2;
        const double mismatch = slopeMismatch(topology.tables.emplace_back(readBondedTable(*path, atoms, number)));
        if (mismatch > tolerated) {
            notes.push_back(
                fmt::format("WARNING: the forces in {} are on average {:.0f}% from minus the slope of its potential.",
                            *path, 100 * mismatch));
        }
    }
    return notes;
}

}  // namespace wavemd::io
