#include "pull/session.hpp"

#include <fmt/format.h>

#include <cstring>
#include <stdexcept>

#include "base/error.hpp"

namespace wavemd::pull {
namespace {

template <class T>
void appendNumbers(std::vector<double>& numbers, std::span<const T> parts) {
    if (parts.empty()) return;
    const std::size_t before = numbers.size();
    numbers.resize(before + parts.size_bytes() / sizeof(double));
    std::memcpy(&numbers[before], parts.data(), parts.size_bytes());
}

template <class T>
std::vector<T> takeParts(std::span<const double>& numbers, std::size_t count) {
    if (numbers.size_bytes() < count * sizeof(T)) throw std::logic_error("The state is not that of this pulling.");
    std::vector<T> parts(count);
    if (count > 0) std::memcpy(static_cast<void*>(parts.data()), numbers.data(), count * sizeof(T));
    numbers = numbers.subspan(count * sizeof(T) / sizeof(double));
    return parts;
}

void checkCount(const char* things, std::size_t saved, std::size_t wanted) {
    if (saved != 0 && saved != wanted) {
        throw Error(fmt::format("The checkpoint has {} pull {}, and the run input has {}.", saved, things, wanted));
    }
}

}  // namespace

PackedState PackedState::from(const Model& model, const State& state) {
    checkCount("coordinates", state.coordinates.size(), model.coordinates.size());
    checkCount("groups, with the absolute reference", state.previousCentres.size(), model.settings.groups.size());
    const bool hasCentres = model.previousCentreCount() > 0 && !state.previousCentres.empty();
    PackedState packed{{static_cast<double>(state.valueSamples), static_cast<double>(state.forceSamples),
                        state.hasWork ? 1.0 : 0.0, state.time, hasCentres ? 1.0 : 0.0},
                       state.previousCentres,
                       state.coordinates};
    packed.previousCentres.resize(model.previousCentreCount());
    packed.histories.resize(model.coordinates.size());
    return packed;
}

std::vector<double> PackedState::numbers() const {
    std::vector<double> all;
    appendNumbers<Progress>(all, {&progress, 1});
    appendNumbers<Double3>(all, previousCentres);
    appendNumbers<CoordinateHistory>(all, histories);
    return all;
}

State PackedState::unpack(const Model& model, std::span<const double> numbers) {
    const Progress head = takeParts<Progress>(numbers, 1)[0];
    State state{.previousCentres = takeParts<Double3>(numbers, model.previousCentreCount()),
                .coordinates = takeParts<CoordinateHistory>(numbers, model.coordinates.size()),
                .valueSamples = static_cast<int>(head.valueSamples),
                .forceSamples = static_cast<int>(head.forceSamples),
                .hasWork = head.hasWork != 0,
                .time = head.time};
    if (head.hasCentres == 0) state.previousCentres.clear();
    return state;
}

void Session::addRows(std::span<const RowHead> heads, std::span<const CoordinateRow> entries) {
    const std::size_t width = model.coordinates.size();
    for (std::size_t row = 0; row < heads.size(); ++row) {
        const RowHead& head = heads[row];
        const auto own = entries.subspan(row * width, width);
        rows.push_back({head.step, head.time, head.hasValues, head.hasForces, {own.begin(), own.end()}});
    }
}

}  // namespace wavemd::pull
