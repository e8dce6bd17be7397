#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavemd::io {

/// The plotting program that a header is written for.
enum class Plotter : std::uint8_t { xmgrace, xmgr };

/// For a value of -xvg.
inline Plotter plotterNamed(std::string_view name) { return name == "xmgr" ? Plotter::xmgr : Plotter::xmgrace; }

/// The `@` lines of a graph against time.
std::string graphHeader(std::string_view title, std::string_view axis, const std::vector<std::string>& legends,
                        Plotter plotter, const std::optional<std::string>& subtitle = {});

struct TableRow {
    std::size_t line;
    std::vector<double> numbers;
};

/// The rows of numbers in a text file, which are all equally long. Blanks, commas or semicolons part the numbers, and a
/// line that starts with #, @ or & is passed over. Throws an Error with the file's name and the line.
std::vector<TableRow> readTable(const std::string& path);

}  // namespace wavemd::io
