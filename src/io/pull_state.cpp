#include "io/pull_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "io/words.hpp"

namespace wavemd::io {
namespace {

constexpr int pullStateVersion = 1;
constexpr std::string_view pullStateMark = "wavemd-pull-state";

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

    std::string_view word() { return takeWord(rest_); }

    void expect(std::string_view name) {
        if (const std::string_view next = word(); next != name) damaged(fmt::format("\"{}\"", name), next);
    }

    template <class T>
    T number() {
        const std::string_view next = word();
        const std::optional<T> value = parseWord<T>(next);
        if (!value || !std::isfinite(*value)) damaged("a number", next);
        return *value;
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
