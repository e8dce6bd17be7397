#include "io/pull_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "md/model/units.hpp"

namespace wavemd::io {
namespace {

constexpr int pullWorkVersion = 1;

bool hasAngles(const pull::Settings& settings) {
    return std::ranges::any_of(settings.coordinates, pull::isAngle, &pull::CoordinateSettings::geometry);
}

/// Calls `column(value, legend)` for each column of pullx that belongs to a coordinate. `legend()` gives the words
/// after the coordinate's number.
template <class Column>
void forEachValueColumn(const pull::Settings& settings, const pull::CoordinateSettings& coordinate,
                        const pull::Observation& observed, const Column& column) {
    const double unit = pull::isAngle(coordinate.geometry) ? 1 / md::radiansPerDegree : 1;
    column(observed.value * unit, [] { return std::string(); });
    if (settings.printReference && coordinate.potential != pull::Potential::external)
        column(observed.reference * unit, [] { return std::string(" ref"); });
    const auto components = [&](const Double3& vector, const auto& name) {
        for (int axis = 0; axis < 3; ++axis) {
            if (coordinate.dimensions[axis]) column(vector[axis], [&] { return name() + "XYZ"[axis]; });
        }
    };
    const int vectors = pull::vectorCountOf(coordinate.geometry);
    for (int k = 0; settings.printComponents && k < vectors; ++k) {
        components(observed.vectors[k],
                   [&] { return vectors == 1 ? std::string(" d") : fmt::format(" g {}-{} d", 2 * k + 1, 2 * k + 2); });
    }
    for (int k = 0; settings.printCentres && k < 2 * vectors; ++k) {
        components(observed.centres[k], [&] { return fmt::format(" g {} ", k + 1); });
    }
}

/// A line for each row that is due: its time, and what `columns(row, add)` adds.
template <class Due, class Columns>
std::string pullLines(std::span<const pull::Row> rows, const Due& due, const Columns& columns) {
    std::string text;
    const auto add = [&](double value) { text += fmt::format("\t{:g}", value); };
    for (const pull::Row& row : rows) {
        if (!due(row)) continue;
        text += fmt::format("{:.4f}", row.time);
        columns(row, add);
        text += '\n';
    }
    return text;
}

}  // namespace

std::string pullValuesHeader(const pull::Settings& settings, Plotter plotter) {
    std::vector<std::string> legends;
    for (std::size_t index = 0; index < settings.coordinates.size(); ++index) {
        forEachValueColumn(settings, settings.coordinates[index], {}, [&](double, const auto& legend) {
            legends.push_back(std::to_string(index + 1) + legend());
        });
    }
    if (legends.size() == 1) legends.clear();
    return graphHeader(settings.averageValues ? "Pull Average COM" : "Pull COM",
                       hasAngles(settings) ? "Position (nm, deg)" : "Position (nm)", legends, plotter);
}

std::string pullForcesHeader(const pull::Settings& settings, Plotter plotter) {
    std::vector<std::string> legends(settings.coordinates.size() > 1 ? settings.coordinates.size() : 0);
    for (std::size_t index = 0; index < legends.size(); ++index) legends[index] = std::to_string(index + 1);
    return graphHeader(settings.averageForces ? "Pull Average force" : "Pull force",
                       hasAngles(settings) ? "Force (kJ/mol/nm, kJ/mol/rad)" : "Force (kJ/mol/nm)", legends, plotter);
}

std::string pullWorkHeader(std::span<const int> movingCoordinates, Plotter plotter) {
    std::vector<std::string> legends;
    for (const int index : movingCoordinates) legends.push_back(std::to_string(index + 1));
    return fmt::format("# wavemd pull work, format version {}\n", pullWorkVersion) +
           graphHeader("Pull work", "Work (kJ/mol)", legends, plotter);
}

std::string pullValuesText(const pull::Settings& settings, std::span<const pull::Row> rows) {
    const auto columns = [&](const pull::Row& row, const auto& add) {
        for (std::size_t index = 0; index < row.coordinates.size(); ++index) {
            forEachValueColumn(settings, settings.coordinates[index], row.coordinates[index].observed,
                               [&](double value, const auto&) { add(value); });
        }
    };
    return pullLines(rows, [](const pull::Row& row) { return row.hasValues; }, columns);
}

std::string pullForcesText(std::span<const pull::Row> rows) {
    const auto columns = [](const pull::Row& row, const auto& add) {
        for (const pull::CoordinateRow& entry : row.coordinates) add(entry.force);
    };
    return pullLines(rows, [](const pull::Row& row) { return row.hasForces; }, columns);
}

std::string pullWorkText(std::span<const int> movingCoordinates, std::span<const pull::Row> rows) {
    const auto columns = [&](const pull::Row& row, const auto& add) {
        for (const int index : movingCoordinates) add(row.coordinates[index].work);
    };
    return pullLines(rows, [](const pull::Row&) { return true; }, columns);
}

}  // namespace wavemd::io
