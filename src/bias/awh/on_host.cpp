#include "bias/awh/on_host.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "bias/awh/histogram.hpp"
#include "bias/awh/sampling.hpp"

namespace wavemd::awh {
namespace {

template <class T>
using Span = std::span<T>;

struct HostTeam {
    HostTeam(const Model& of, State& state, std::int64_t now)
        : model(of),
          step(now),
          weights(of.mostNeighbours),
          parts(Weighing::mostParts),
          tables{of.constants, of.biases, state.heads, state.points, state.friction, weights, parts} {}

    template <class Work>
    void forEach(int first, int end, const Work& work) const {
        for (int index = first; index < end; ++index) work(index);
    }
    double valueOf(int coordinate) const { return coordinates[coordinate].observed.value; }
    void addForce(int coordinate, double force) const { coordinates[coordinate].force += force; }
    void addEnergy(double more) const { energy += more; }
    [[noreturn]] void fail(int bias, int dimension, double value) const {
        throw Error(strayText(model, bias, dimension, value, step));
    }

    const Model& model;
    std::int64_t step;
    std::vector<double> weights;
    std::vector<Weighing> parts;
    Tables<Span> tables;
    std::span<pull::CoordinateState> coordinates;
    mutable double energy = 0;
};

/// dH/dlambda in each state, as the mean of the slopes to its neighbours.
std::vector<double> slopesOf(const std::vector<double>& energies, const std::vector<md::Lambdas>& states) {
    std::vector<double> slopes(states.size());
    for (std::size_t next = 1; next < states.size(); ++next) {
        double distance = 0;
        for (const md::Lambda which : md::allLambdas)
            distance = std::max(distance, std::abs(states[next][which] - states[next - 1][which]));
        const double slope = distance > 0 ? (energies[next] - energies[next - 1]) / distance : 0;
        slopes[next - 1] += next == 1 ? slope : slope / 2;
        slopes[next] += next + 1 == states.size() ? slope : slope / 2;
    }
    return slopes;
}

/// The configuration counts towards the PMF of every state, by the chance of that state.
template <class AnySampler>
void addToPmfOfAllStates(const AnySampler& sampler, const Histogram& histogram, Values values) {
    const Grid& grid = sampler.grid();
    const int lambda = grid.lambdaAxis();
    if (sampler.covers(values)) sampler.pointAt(grid.pointAt(sampler.centre)).newVisits += 1;
    std::vector<double> chances(grid.axes.at(lambda).points);
    for (int n = 0; n < grid.neighbours; ++n)
        chances[grid.neighbour(sampler.centre, n).at(lambda)] += sampler.data.weights[n] / sampler.data.parts[0].weight;
    for (std::size_t state = 0; state < chances.size(); ++state) {
        values.at(lambda) = static_cast<double>(state);
        Point& point = sampler.pointAt(grid.pointAt(grid.nearest(values)));
        if (point.target > 0 && chances[state] > 0)
            point.logPmf = logOfSum(point.logPmf, std::log(chances[state]) - histogram.convolvedBias(values));
    }
}

}  // namespace

double applyOnHost(const Model& model, State& state, std::int64_t step, bool records,
                   std::span<pull::CoordinateState> coordinates) {
    HostTeam team(model, state, step);
    team.coordinates = coordinates;
    for (int bias = 0; bias < std::ssize(model.biases); ++bias) applyBias(team.tables, team, bias, step, records);
    return team.energy;
}

int sampleWithLambda(const Model& model, State& state, int index, std::int64_t step,
                     const md::AlchemySample& energies) {
    const Grid& grid = model.biases[index].grid;
    const int lambda = grid.lambdaAxis();
    Head& head = state.heads[index];
    head.values.at(lambda) = energies.state;
    std::vector<double> differences(model.lambdaStates.size());
    for (std::size_t k = 0; k < differences.size(); ++k) differences[k] = energies.differenceTo(k, model.lambdaStates);
    const std::vector<double> slopes = slopesOf(differences, model.lambdaStates);
    const double least = std::ranges::min(differences);
    const auto umbrellaOf = [&](const Indices& indices) {
        Umbrella umbrella = umbrellaAt(grid, indices, head.values);
        umbrella.energy += differences[indices.at(lambda)] - least;
        umbrella.force.at(lambda) = slopes[indices.at(lambda)];
        return umbrella;
    };
    const HostTeam team(model, state, step);
    const Sampler<Tables<Span>, HostTeam, decltype(umbrellaOf)> sampler{
        team.tables, team, index, step, grid.nearest(head.values), umbrellaOf};
    sampler.weigh();
    if (!(team.parts[0].weight > 0)) team.fail(index, lambda, energies.state);
    if (model.constants.samplesAt(step)) {
        addToPmfOfAllStates(sampler, Histogram(model, state, index), head.values);
        sampler.addWeights();
    }
    const Indices before = grid.indicesOf(static_cast<int>(head.umbrellaPoint));
    const Indices after = grid.indicesOf(sampler.draw());
    head.umbrellaPoint = grid.pointAt(after);
    head.energyOffset += umbrellaAt(grid, before, head.values).energy - umbrellaAt(grid, after, head.values).energy;
    return after.at(lambda);
}

std::string strayText(const Model& model, int bias, int dimension, double value, std::int64_t step) {
    const DimensionSettings& given = model.rules.at(bias).given.dimensions.at(dimension);
    return fmt::format(
        "At step {}, the coordinate of awh{}-dim{} is {:g}, too far from any point with a target in its range from "
        "{:g} to {:g}. "
        "Start inside the range, or raise the force constant.",
        step, bias + 1, dimension + 1, value / model.rules[bias].units.at(dimension), given.start, given.end);
}

}  // namespace wavemd::awh
