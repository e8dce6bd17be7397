#pragma once

#include "bias/awh/friction.hpp"
#include "md/update/coupling/random.hpp"

// What a bias does in a step. A team runs these stages, as in pull/forces.hpp:
//   team.forEach(first, end, work), team.valueOf(coordinate), team.addForce(coordinate, force), team.addEnergy(energy),
//   team.fail(bias, dimension, value)
namespace wavemd::awh {

/// ln(exp(a) + exp(b))
WAVEMD_HOST_DEVICE double logOfSum(double a, double b) {
    return std::max(a, b) + std::log(1 + std::exp(-std::abs(a - b)));
}

/// One bias at one step. `umbrellaOf(indices)` gives the energy and the force of a point.
template <class Data, class Team, class UmbrellaOf>
struct Sampler {
    const Data& data;
    const Team& team;
    int index;
    std::int64_t step;
    Indices centre;
    UmbrellaOf umbrellaOf;

    WAVEMD_DEVICE const Grid& grid() const { return data.biases[index].grid; }
    WAVEMD_DEVICE Point& pointAt(int point) const { return data.points[data.biases[index].firstPoint + point]; }

    /// w = exp(bias - U / kT) for each neighbour, and their sums in `parts[0]`.
    WAVEMD_DEVICE void weigh() const {
        const int parts = std::min(grid().neighbours, int{Weighing::mostParts});
        team.forEach(0, parts, [&](int part) {
            Weighing sums;
            WAVEMD_NO_UNROLL
            for (int n = part; n < grid().neighbours; n += parts) {
                const Indices indices = grid().neighbour(centre, n);
                const int point = grid().pointAt(indices);
                data.weights[n] = 0;
                if (point < 0 || !(pointAt(point).target > 0)) continue;
                const Umbrella umbrella = umbrellaOf(indices);
                const double weight = data.weights[n] =
                    std::exp(pointAt(point).bias - umbrella.energy / data.constants.kT);
                add(sums, weight, umbrella.force, weight);
            }
            data.parts[part] = sums;
        });
        team.forEach(0, 1, [&](int) {
            Weighing sums;
            for (int part = 0; part < parts; ++part) add(sums, data.parts[part].weight, data.parts[part].force, 1);
            data.parts[0] = sums;
        });
    }

    /// A neighbour, by its weight.
    WAVEMD_DEVICE int draw() const {
        constexpr int use = 0x9000;
        double left = md::drawsOfGromacs(data.constants.seed, use, step, index)[0] * data.parts[0].weight;
        int drawn = 0;
        WAVEMD_NO_UNROLL
        for (int n = 0; n < grid().neighbours && left >= 0; left -= data.weights[n++]) {
            if (data.weights[n] > 0) drawn = n;
        }
        return grid().pointAt(grid().neighbour(centre, drawn));
    }

    WAVEMD_DEVICE void addWeights() const {
        const FrictionLayout layout{grid().dimensions};
        const double time = data.constants.startTime + data.constants.timeStep * static_cast<double>(step);
        team.forEach(0, grid().neighbours, [&](int n) {
            if (data.weights[n] == 0) return;
            const Indices indices = grid().neighbour(centre, n);
            const int point = grid().pointAt(indices);
            const double share = data.weights[n] / data.parts[0].weight;
            pointAt(point).newWeight += share;
            addToFriction(
                layout,
                data.friction.subspan(data.biases[index].firstFriction + point * layout.perPoint(), layout.perPoint()),
                share, umbrellaOf(indices).force, time);
        });
    }

    WAVEMD_DEVICE bool covers(const Values& values) const {
        bool inside = pointAt(grid().pointAt(centre)).target > 0;
        WAVEMD_UNROLL
        for (int d = 0; d < mostDimensions; ++d) inside = inside && grid().axes[d].covers(values[d]);
        return inside;
    }

    static WAVEMD_DEVICE void add(Weighing& sums, double weight, const Values& force, double scale) {
        sums.weight += weight;
        WAVEMD_UNROLL
        for (int d = 0; d < mostDimensions; ++d) sums.force[d] += scale * force[d];
    }
};

/// The first dimension in which the values are more than 10 sigma off the grid, or not finite; otherwise -1.
WAVEMD_HOST_DEVICE int strayDimension(const Grid& grid, const Values& values) {
    int stray = -1;
    WAVEMD_UNROLL
    for (int d = mostDimensions - 1; d >= 0; --d) {
        const Axis& axis = grid.axes[d];
        const bool near = values[d] >= axis.valueAt(-10) && values[d] <= axis.valueAt(axis.points + 9);
        if (axis.period > 0 ? !std::isfinite(values[d]) : !near) stray = d;
    }
    return stray;
}

/// At a step that moves it, the umbrella acts with the mean of its old and its new force.
template <class AnySampler>
WAVEMD_DEVICE Umbrella actingUmbrella(const AnySampler& sampler, Head& head, bool draws) {
    Umbrella acting = sampler.umbrellaOf(sampler.grid().indicesOf(static_cast<int>(head.umbrellaPoint)));
    if (!draws) return acting;
    const int drawn = sampler.draw();
    const Umbrella next = sampler.umbrellaOf(sampler.grid().indicesOf(drawn));
    head.umbrellaPoint = drawn;
    head.energyOffset += acting.energy - next.energy;
    WAVEMD_UNROLL
    for (int d = 0; d < mostDimensions; ++d) acting.force[d] = (acting.force[d] + next.force[d]) / 2;
    return acting;
}

/// Without `records`, the step leaves no sample.
template <class Data, class Team>
WAVEMD_DEVICE void applyBias(const Data& data, const Team& team, int index, std::int64_t step, bool records) {
    const Constants& constants = data.constants;
    const Grid& grid = data.biases[index].grid;
    Values values{};
    WAVEMD_UNROLL
    for (int d = 0; d < mostDimensions; ++d)
        values[d] = grid.axes[d].coordinate < 0 ? 0 : team.valueOf(grid.axes[d].coordinate);
    const auto umbrellaOf = [&](const Indices& indices) { return umbrellaAt(grid, indices, values); };
    const Sampler<Data, Team, decltype(umbrellaOf)> sampler{data, team, index, step, grid.nearest(values), umbrellaOf};
    const bool draws = records && !data.biases[index].samplesOnHost && constants.drawsAt(step);
    const bool samples = draws && step > 0;
    const bool weighs = constants.convolved || draws;
    if (weighs) sampler.weigh();
    team.forEach(0, 1, [&](int) {
        Head& head = data.heads[index];
        head.values = values;
        const Weighing sums = data.parts[0];
        const int stray = strayDimension(grid, values);
        if (stray >= 0 || (weighs && !(sums.weight > 0))) {
            const int dimension = std::max(stray, 0);
            return team.fail(index, dimension, head.values[dimension]);
        }
        const double offset = head.energyOffset;
        const Umbrella acting = constants.convolved ? Umbrella{-constants.kT * std::log(sums.weight), sums.force}
                                                    : actingUmbrella(sampler, head, draws);
        team.addEnergy(acting.energy + offset);
        WAVEMD_UNROLL
        for (int d = 0; d < mostDimensions; ++d) {
            if (grid.axes[d].coordinate >= 0)
                team.addForce(grid.axes[d].coordinate, acting.force[d] / (constants.convolved ? sums.weight : 1));
        }
        if (!samples || !sampler.covers(values)) return;
        Point& visited = sampler.pointAt(grid.pointAt(sampler.centre));
        visited.logPmf = logOfSum(visited.logPmf, -std::log(sums.weight));
        visited.newVisits += 1;
    });
    if (samples) sampler.addWeights();
}

}  // namespace wavemd::awh
