#include "io/cpt/awh_history.hpp"

#include <cmath>

#include "io/cpt/layout.hpp"

namespace wavemd::io::cpt {
namespace {

constexpr std::size_t numbersBeforeUpdates = 7;
constexpr std::size_t lengthColumn = 8;
constexpr std::size_t blockColumn = 9;  // the one integer

double readFinite(XdrReader& in) {
    const double value = in.float64();
    in.require(std::isfinite(value), "a number of AWH");
    return value;
}

AwhBiasHistory readBias(XdrReader& in, int version) {
    AwhBiasHistory bias{.inInitialStage = in.boolean(), .equilibrates = in.boolean(), .histogramSize = readFinite(in)};
    bias.points.resize(in.count(sizeof(AwhPointHistory::numbers)));
    for (AwhPointHistory& point : bias.points) {
        for (std::size_t k = 0; k < point.numbers.size() - (version < versionWithOwnAwhWeights ? 1 : 0); ++k) {
            if (k == numbersBeforeUpdates) point.updates = in.integer64();
            point.numbers.at(k) = readFinite(in);
        }
    }
    bias.umbrellaPoint = in.index(bias.points.size(), "the umbrella of AWH");
    in.skipIntegers(2);  // the corners of what has been sampled since the last update
    bias.logSampleWeight = readFinite(in);
    bias.mostLogSampleWeight = readFinite(in);
    bias.updates = in.integer64();
    for (const AwhPointHistory& point : bias.points)
        in.require(point.updates >= 0 && point.updates <= bias.updates, "the updates of AWH");
    in.require(in.integer() == std::ssize(bias.points), "the friction of AWH");
    bias.elements = in.index(INT8_MAX, "the friction of AWH");
    bias.levels = in.index(INT8_MAX, "the friction of AWH");
    const std::int64_t rows = std::ssize(bias.points) * bias.elements * bias.levels;
    in.requireRoom(rows, sizeof(bias.friction[0]) - sizeof(int));
    bias.friction.resize(rows);
    for (std::int64_t row = 0; row < rows; ++row) {
        for (std::size_t k = 0; k < bias.friction[row].size(); ++k)
            bias.friction[row].at(k) = k == blockColumn ? in.integer() : readFinite(in);
        in.require((row + 1) % bias.elements != 0 || bias.friction[row][lengthColumn] > 0, "the friction of AWH");
    }
    return bias;
}

void writeBias(XdrWriter& out, const AwhBiasHistory& bias) {
    out.integer(bias.inInitialStage ? 1 : 0);
    out.integer(bias.equilibrates ? 1 : 0);
    out.float64(bias.histogramSize);
    out.integer(std::ssize(bias.points));
    for (const AwhPointHistory& point : bias.points) {
        for (std::size_t k = 0; k < point.numbers.size(); ++k) {
            if (k == numbersBeforeUpdates) out.integer64(point.updates);
            out.float64(point.numbers.at(k));
        }
    }
    for (const std::int64_t point : {std::int64_t{bias.umbrellaPoint}, std::int64_t{0}, std::ssize(bias.points) - 1})
        out.integer(point);
    out.float64(bias.logSampleWeight);
    out.float64(bias.mostLogSampleWeight);
    out.integer64(bias.updates);
    for (const int size : {static_cast<int>(bias.points.size()), bias.elements, bias.levels}) out.integer(size);
    for (const auto& row : bias.friction) {
        for (std::size_t k = 0; k < row.size(); ++k)
            k == blockColumn ? out.integer(static_cast<int>(row.at(k))) : out.float64(row.at(k));
    }
}

}  // namespace

AwhHistory readAwhHistory(XdrReader& in, int version) {
    AwhHistory history;
    for (int count = in.count(sizeof(double)); count > 0; --count) history.biases.push_back(readBias(in, version));
    history.energyOffset = readFinite(in);
    return history;
}

void writeAwhHistory(XdrWriter& out, const AwhHistory& history) {
    out.integer(std::ssize(history.biases));
    for (const AwhBiasHistory& bias : history.biases) writeBias(out, bias);
    out.float64(history.energyOffset);
}

}  // namespace wavemd::io::cpt
