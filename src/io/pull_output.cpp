#include "io/pull_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "gpu/error.hpp"
#include "md/model/units.hpp"

namespace wavemd::io {
namespace {

constexpr int pullWorkVersion = 1;
constexpr int pullStateVersion = 1;
constexpr std::string_view pullStateMark = "wavemd-pull-state";

bool hasAngles(const pull::Settings& settings) {
    return std::ranges::any_of(settings.coordinates, pull::isAngle, &pull::CoordinateSettings::geometry);
}

std::string graphHeader(std::string_view title, std::string_view axis, const std::vector<std::string>& legends) {
    std::string text = fmt::format(
        "@    title \"{}\"\n@    xaxis  label \"Time (ps)\"\n@    yaxis  label \"{}\"\n@TYPE xy\n", title, axis);
    if (legends.empty()) return text;
    text +=
        "@ view 0.15, 0.15, 0.75, 0.85\n@ legend on\n@ legend box on\n@ legend loctype view\n@ legend 0.78, 0.8\n"
        "@ legend length 2\n";
    for (std::size_t set = 0; set < legends.size(); ++set)
        text += fmt::format("@ s{} legend \"{}\"\n", set, legends[set]);
    return text;
}

/// Calls `column(value, legend)` for each column of pullx that belongs to a coordinate. `legend()` gives the words
/// after the coordinate's number.
template <class Column>
void forEachValueColumn(const pull::Settings& settings, const pull::CoordinateSettings& coordinate,
                        const pull::Observation& observed, const Column& column) {
    const double unit = pull::isAngle(coordinate.geometry) ? 1 / md::radiansPerDegree : 1;
    column(observed.value * unit, [] { return std::string(); });
    if (settings.printReference) column(observed.reference * unit, [] { return std::string(" ref"); });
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

/// Visits the numbers of a state in the order of the file. `line(name)` comes before each line's.
template <class State, class Line, class Number>
void forEachStateNumber(State& state, const Line& line, const Number& number) {
    const auto vector = [&](auto& v) { number(v.x), number(v.y), number(v.z); };
    line("samples"), number(state.valueSamples), number(state.forceSamples);
    line("time"), number(state.time);
    for (auto& centre : state.previousCentres) line("centre"), vector(centre);
    for (auto& history : state.coordinates) {
        line("work"), number(history.work), number(history.power);
        line("sums"), number(history.forceSum), number(history.observedSum.value),
            number(history.observedSum.reference);
        std::ranges::for_each(history.observedSum.vectors, vector);
        std::ranges::for_each(history.observedSum.centres, vector);
    }
    line("end");
}

class PullStateWords {
public:
    explicit PullStateWords(std::string_view text) : rest_(text) {}

    [[noreturn]] static void damaged(std::string_view wanted, std::string_view found) {
        throw Error(fmt::format("The pull state beside the checkpoint is damaged: expected {}, found \"{:.40}\".",
                                wanted, found));
    }

    std::string_view word() {
        constexpr std::string_view blanks = " \t\r\n";
        rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
        const std::string_view next = rest_.substr(0, rest_.find_first_of(blanks));
        rest_.remove_prefix(next.size());
        return next;
    }

    void expect(std::string_view name) {
        if (const std::string_view next = word(); next != name) damaged(fmt::format("\"{}\"", name), next);
    }

    template <class T>
    T number() {
        const std::string_view next = word();
        T value{};
        const auto [end, error] = std::from_chars(next.data(), next.data() + next.size(), value);
        if (error != std::errc{} || end != next.data() + next.size() || !std::isfinite(value))
            damaged("a number", next);
        return value;
    }

    /// A count of lines, which cannot exceed the bytes that are left.
    std::size_t count(std::string_view name) {
        expect(name);
        const auto value = number<std::size_t>();
        if (value > rest_.size()) damaged("a smaller count", std::to_string(value));
        return value;
    }

private:
    std::string_view rest_;
};

}  // namespace

std::string pullValuesHeader(const pull::Settings& settings) {
    std::vector<std::string> legends;
    for (std::size_t index = 0; index < settings.coordinates.size(); ++index) {
        forEachValueColumn(settings, settings.coordinates[index], {}, [&](double, const auto& legend) {
            legends.push_back(std::to_string(index + 1) + legend());
        });
    }
    if (legends.size() == 1) legends.clear();
    return graphHeader(settings.averageValues ? "Pull Average COM" : "Pull COM",
                       hasAngles(settings) ? "Position (nm, deg)" : "Position (nm)", legends);
}

std::string pullForcesHeader(const pull::Settings& settings) {
    std::vector<std::string> legends(settings.coordinates.size() > 1 ? settings.coordinates.size() : 0);
    for (std::size_t index = 0; index < legends.size(); ++index) legends[index] = std::to_string(index + 1);
    return graphHeader(settings.averageForces ? "Pull Average force" : "Pull force",
                       hasAngles(settings) ? "Force (kJ/mol/nm, kJ/mol/rad)" : "Force (kJ/mol/nm)", legends);
}

std::string pullWorkHeader(std::span<const int> movingCoordinates) {
    std::vector<std::string> legends;
    for (const int index : movingCoordinates) legends.push_back(std::to_string(index + 1));
    return fmt::format("# wavemd pull work, format version {}\n", pullWorkVersion) +
           graphHeader("Pull work", "Work (kJ/mol)", legends);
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

std::string pullStateText(const pull::State& state, std::int64_t step) {
    std::string text =
        fmt::format("{} {}\nstep {}\ncentres {}\ncoordinates {}\nhas-work {:d}", pullStateMark, pullStateVersion, step,
                    state.previousCentres.size(), state.coordinates.size(), state.hasWork);
    forEachStateNumber(
        state, [&](std::string_view name) { text += fmt::format("\n{}", name); },
        [&](auto value) { text += fmt::format(" {}", value); });
    return text + '\n';
}

std::optional<pull::State> parsePullState(std::string_view text, std::int64_t step) {
    PullStateWords words(text);
    words.expect(pullStateMark);
    if (const int version = words.number<int>(); version != pullStateVersion) {
        throw Error(
            fmt::format("The pull state beside the checkpoint has version {}, and this wavemd reads version {}.",
                        version, pullStateVersion));
    }
    words.expect("step");
    if (words.number<std::int64_t>() != step) return std::nullopt;
    pull::State state;
    state.previousCentres.resize(words.count("centres"));
    state.coordinates.resize(words.count("coordinates"));
    state.hasWork = words.count("has-work") != 0;
    forEachStateNumber(
        state, [&](std::string_view name) { words.expect(name); },
        [&]<class T>(T& value) { value = words.number<T>(); });
    if (state.valueSamples < 0 || state.forceSamples < 0)
        PullStateWords::damaged("a count of samples", "a negative one");
    if (const std::string_view more = words.word(); !more.empty()) PullStateWords::damaged("the end", more);
    return state;
}

}  // namespace wavemd::io
