#include "modules/adaptive_bias_state.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "bias/awh/histogram.hpp"

namespace wavemd::modules {
namespace {

using Layout = awh::FrictionLayout;

/// Calls `pair(a, b)` for each number of a bias, in wavemd's form and in the checkpoint's. That repeats a level's
/// forces for each element of the tensor, and has its other sums with the last.
template <class State, class History, class Pair>
void pairBias(const awh::Model& model, std::size_t index, State& state, History& history, const Pair& pair) {
    const awh::Bias& bias = model.biases[index];
    auto& head = state.heads[index];
    pair(head.inInitialStage, history.inInitialStage);
    pair(head.equilibrates, history.equilibrates);
    pair(head.histogramSize, history.histogramSize);
    pair(head.umbrellaPoint, history.umbrellaPoint);
    pair(head.logSampleWeight, history.logSampleWeight);
    pair(head.mostLogSampleWeight, history.mostLogSampleWeight);
    pair(head.updates, history.updates);
    using awh::Point;
    constexpr std::array members{&Point::target,          &Point::freeEnergy,     &Point::bias,
                                 &Point::newWeight,       &Point::coveringWeight, &Point::weight,
                                 &Point::referenceWeight, &Point::logPmf,         &Point::newVisits,
                                 &Point::visits,          &Point::ownWeight};
    for (int point = 0; point < bias.grid.points; ++point) {
        for (std::size_t k = 0; k < members.size(); ++k)
            pair(state.points[bias.firstPoint + point].*members.at(k), history.points[point].numbers.at(k));
    }
    const Layout at{bias.grid.dimensions};
    auto row = history.friction.begin();
    for (int level = 0; level < bias.grid.points * Layout::levels; ++level) {
        const auto sums = std::span(state.friction).subspan(bias.firstFriction + level * at.perLevel());
        for (int a = 0, k = 0; a < at.dimensions; ++a) {
            for (int b = 0; b <= a; ++b, ++row) {
                const auto last = [&](int place) { return k + 1 == at.elements() ? place : -1; };
                const std::array places{last(Layout::weight),
                                        last(Layout::squares),
                                        Layout::force(a),
                                        Layout::force(b),
                                        last(Layout::pastSquaredWeights),
                                        last(Layout::pastSquares),
                                        Layout::pastForce(a),
                                        Layout::pastForce(b),
                                        last(Layout::length),
                                        last(Layout::block),
                                        at.element(k)};
                for (std::size_t column = 0; column < places.size(); ++column) {
                    if (places.at(column) >= 0) pair(sums[places.at(column)], row->at(column));
                }
                ++k;
            }
        }
    }
}

io::AwhBiasHistory shapeOf(const awh::Bias& bias) {
    io::AwhBiasHistory history{.points = std::vector<io::AwhPointHistory>(bias.grid.points),
                               .elements = Layout{bias.grid.dimensions}.elements(),
                               .levels = Layout::levels};
    history.friction.resize(history.points.size() * history.elements * history.levels);
    return history;
}

}  // namespace

void saveAwhState(const awh::Model& model, const awh::State& state, Saved& to) {
    for (std::size_t index = 0; index < model.biases.size(); ++index) {
        io::AwhBiasHistory& history = to.checkpoint.awh.biases.emplace_back(shapeOf(model.biases[index]));
        pairBias(model, index, state, history, []<class T>(double own, T& stored) { stored = static_cast<T>(own); });
        for (io::AwhPointHistory& point : history.points) point.updates = history.updates;
        to.checkpoint.awh.energyOffset += state.heads[index].energyOffset;
    }
}

awh::State savedAwhState(const awh::Model& model, const Saved& saved) {
    const io::AwhHistory& all = saved.checkpoint.awh;
    if (all.biases.size() != model.biases.size())
        throw Error(fmt::format("The checkpoint has {} AWH biases, and the run input has {}.", all.biases.size(),
                                model.biases.size()));
    awh::State state(model);
    state.heads[0].energyOffset = all.energyOffset;
    for (int index = 0; index < std::ssize(model.biases); ++index) {
        const io::AwhBiasHistory& history = all.biases[index];
        const awh::Bias& bias = model.biases[index];
        if (std::ssize(history.points) != bias.grid.points ||
            history.elements != Layout{bias.grid.dimensions}.elements() || history.levels != Layout::levels)
            throw Error(fmt::format("In the checkpoint, awh{} has another grid than in the run input.", index + 1));
        pairBias(model, index, state, history, [](double& own, auto stored) { own = static_cast<double>(stored); });
        const std::span points = std::span(state.points).subspan(bias.firstPoint, bias.grid.points);
        double samples = 0;
        for (const awh::Point& point : points) samples += point.weight;
        const double expected =
            state.heads[index].updates * model.settings.samplesPerUpdate * model.rules[index].walkers;
        if (!(std::abs(samples - expected) < 0.5 + 1e-9 * expected)) {
            throw Error(
                fmt::format("In the checkpoint, awh{} has {:.0f} samples, where this run would have {:.0f}. The number "
                            "of walkers or "
                            "awh-nsamples-update has changed.",
                            index + 1, samples, expected));
        }
        const awh::Histogram histogram(model, state, index);
        for (std::size_t k = 0; k < points.size(); ++k)
            histogram.catchUp(points[k], history.updates - history.points[k].updates);
    }
    return state;
}

}  // namespace wavemd::modules
