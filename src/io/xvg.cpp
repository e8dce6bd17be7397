#include "io/xvg.hpp"

#include <fmt/core.h>

#include <sstream>

#include "io/line_reader.hpp"
#include "io/safe_files.hpp"

namespace wavemd::io {

std::string graphHeader(std::string_view title, std::string_view axis, const std::vector<std::string>& legends,
                        Plotter plotter, const std::optional<std::string>& subtitle) {
    const bool xmgr = plotter == Plotter::xmgr;
    std::string text =
        fmt::format("@    title \"{}\"\n@    xaxis  label \"Time (ps)\"\n@    yaxis  label \"{}\"\n@TYPE {}\n", title,
                    axis, xmgr ? "nxy" : "xy");
    if (subtitle) text += fmt::format("@ subtitle \"{}\"\n", *subtitle);
    if (legends.empty()) return text;
    text +=
        "@ view 0.15, 0.15, 0.75, 0.85\n@ legend on\n@ legend box on\n@ legend loctype view\n@ legend 0.78, 0.8\n"
        "@ legend length 2\n";
    for (std::size_t set = 0; set < legends.size(); ++set) {
        text += xmgr ? fmt::format("@ legend string {}", set) : fmt::format("@ s{} legend", set);
        text += fmt::format(" \"{}\"\n", legends[set]);
    }
    return text;
}

std::vector<TableRow> readTable(const std::string& path) {
    const std::string text = readText(path);
    LineReader in(text, path);
    constexpr double largestInTable = 1e36;  // steep potentials start high, and a float ends at 3e38
    std::vector<TableRow> rows;
    while (!in.atEnd()) {
        std::string line(in.next("a row"));
        // Beside other separators, a comma between two digits is a decimal one.
        const bool hasDecimalCommas =
            line.find('.') == std::string::npos && line.find_first_of("; \t") != std::string::npos;
        for (std::size_t k = 0; k < line.size(); ++k) {
            const bool amidDigits = k > 0 && std::isdigit(static_cast<unsigned char>(line[k - 1])) != 0 &&
                                    std::isdigit(static_cast<unsigned char>(line[k + 1])) != 0;
            if (line[k] == ',' && hasDecimalCommas && amidDigits) line[k] = '.';
            if (line[k] == ',' || line[k] == ';' || line[k] == '"') line[k] = ' ';
        }
        std::istringstream words(line);
        std::vector<double> row;
        for (std::string word; words >> word && !(word[0] == '#' || word[0] == '@' || word[0] == '&');)
            row.push_back(in.number(word, "a number", largestInTable));
        if (row.empty()) continue;
        if (!rows.empty() && row.size() != rows[0].numbers.size())
            in.fail(fmt::format("it has {} numbers, and the first row has {}", row.size(), rows[0].numbers.size()));
        rows.push_back({in.lineNumber(), std::move(row)});
    }
    return rows;
}

}  // namespace wavemd::io
