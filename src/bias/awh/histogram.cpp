#include "bias/awh/histogram.hpp"

#include <fmt/core.h>

#include <numbers>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/vector.hpp"

namespace wavemd::awh {
namespace {

constexpr double mostFreeEnergy = 700;  // its exponential is a double
constexpr double noBias = -10000;       // GROMACS's, for a point without a target

bool isTargeted(const Point& point) { return point.target > 0; }

/// sqrt(det) of a point's tensor. As in GROMACS, it is 0 in four dimensions.
double volumeOf(const std::vector<double>& friction, int point, const FrictionLayout& layout) {
    if (layout.dimensions > 3) return 0;
    Tensor tensor = diagonalMatrix(Double3{1, 1, 1});
    for (int a = 0, k = point * layout.elements(); a < layout.dimensions; ++a) {
        for (int b = 0; b <= a; ++b) tensor[a][b] = tensor[b][a] = friction[k++];
    }
    return std::sqrt(std::max(determinant(tensor), 0.));
}

}  // namespace

Histogram::Histogram(const Model& model, State& state, int index)
    : model_(model),
      index_(index),
      grid_(model.biases[index].grid),
      rules_(model.rules[index]),
      given_(rules_.given),
      layout_{grid_.dimensions},
      head_(state.heads[index]),
      points_(std::span(state.points).subspan(model.biases[index].firstPoint, grid_.points)),
      friction_(std::span(state.friction).subspan(model.biases[index].firstFriction)) {}

template <class LogOf>
double Histogram::convolved(const Values& values, const LogOf& logOf) const {
    const Indices centre = grid_.nearest(values);
    const int lambda = grid_.lambdaAxis();
    double sum = 0;
    for (int n = 0; n < grid_.neighbours; ++n) {
        const Indices indices = grid_.neighbour(centre, n);
        const int point = grid_.pointAt(indices);
        if (point < 0 || !isTargeted(points_[point]) || (lambda >= 0 && indices.at(lambda) != centre.at(lambda)))
            continue;
        sum += std::exp(logOf(points_[point]) - umbrellaAt(grid_, indices, values).energy / model_.constants.kT);
    }
    return std::log(std::max(sum, std::numeric_limits<double>::min()));
}

double Histogram::convolvedBias(const Values& values) const {
    return convolved(values, [](const Point& point) { return point.bias; });
}

void Histogram::start() {
    head_ = {.umbrellaPoint = static_cast<double>(grid_.pointAt(rules_.start)),
             .histogramSize = rules_.firstHistogramSize,
             .inInitialStage = given_.growsLinearly ? 0. : 1.,
             .equilibrates = given_.equilibrates ? 1. : 0.};
    for (std::size_t k = 0; k < rules_.userPmf.size(); ++k) points_[k].logPmf = -rules_.userPmf[k];
    for (int k = 0; k < std::ssize(rules_.userPmf); ++k)
        points_[k].freeEnergy =
            -convolved(grid_.valuesAt(grid_.indicesOf(k)), [](const Point& point) { return point.logPmf; });
    for (Point& point : points_) point.referenceWeight = 1;
    retarget({});
    // The histogram of the PMF starts with as much weight as that of the free energy.
    double ofPmf = 0;
    double ofFreeEnergy = 0;
    for (Point& point : points_) {
        point.referenceWeight = head_.histogramSize * point.target;
        point.bias = isTargeted(point) ? point.freeEnergy + std::log(point.target) : noBias;
        ofPmf += isTargeted(point) ? std::exp(point.logPmf) : 0;
        ofFreeEnergy += isTargeted(point) ? std::exp(-point.freeEnergy) : 0;
    }
    for (Point& point : points_ | std::views::filter(isTargeted))
        point.logPmf += std::log(head_.histogramSize / rules_.walkers * ofFreeEnergy / ofPmf);
}

double Histogram::leastFreeEnergy() const {
    return std::ranges::min(points_ | std::views::filter(isTargeted) | std::views::transform(&Point::freeEnergy));
}

/// A place on an axis is covered if all places within the cover radius have been visited, or need no visit.
std::vector<double> Histogram::coveredPlaces() const {
    double enough = 1;  // the most weight that one sample can give a point
    for (const Axis& axis : grid_.axes) {
        if (axis.coordinate >= 0)
            enough *= axis.spacing * std::sqrt(axis.forceConstant / (2 * std::numbers::pi * model_.constants.kT));
    }
    const double highest =
        given_.target == Target::cutOff ? leastFreeEnergy() + given_.cutOff / model_.constants.kT : HUGE_VAL;
    std::vector<double> all;
    for (int d = 0; d < grid_.dimensions; ++d) {
        const Axis& axis = grid_.axes.at(d);
        std::vector<bool> visited(axis.points);
        std::vector<bool> wanted(axis.points);
        for (int k = 0; k < grid_.points; ++k) {
            const int place = grid_.indicesOf(k).at(d);
            if (points_[k].coveringWeight > enough) visited[place] = true;
            if (isTargeted(points_[k]) && points_[k].freeEnergy < highest) wanted[place] = true;
        }
        const std::size_t first = all.size();
        all.resize(first + axis.points, 1);
        for (int place = 0; place < axis.points; ++place) {
            for (int k = place - rules_.coverRadii.at(d);
                 wanted[place] && !visited[place] && k <= place + rules_.coverRadii.at(d); ++k) {
                const int near = axis.period > 0 ? (k + axis.pointsInPeriod) % axis.pointsInPeriod : k;
                if (near >= 0 && near < axis.points) all[first + near] = 0;
            }
        }
    }
    return all;
}

bool Histogram::needsFrictionAt(std::int64_t step) const {
    return model_.reportsAt(step) || (model_.updatesAt(step) && given_.scalesByMetric && head_.inInitialStage == 0);
}

Findings Histogram::findingsAt(std::int64_t step) {
    Findings own;
    if (model_.updatesAt(step)) {
        for (Point& point : points_) {
            own.weights.push_back(point.newWeight);
            own.visits.push_back(point.newVisits);
            if (rules_.walkers > 1) own.histogram.push_back(std::exp(point.logPmf));
            point.coveringWeight += point.newWeight;
            point.ownWeight += point.newWeight;
        }
        if (head_.inInitialStage != 0 && step % (model_.updateInterval() * rules_.updatesPerCoverCheck) == 0)
            own.covered = coveredPlaces();
    }
    const double sampleTime = model_.constants.sampleInterval * model_.constants.timeStep;
    for (int k = 0; k < grid_.points && needsFrictionAt(step); ++k) {
        const std::span<const double> finest = friction_.subspan(static_cast<std::size_t>(k) * layout_.perPoint());
        const double squares = finest[FrictionLayout::pastSquares];
        const double scale =
            squares > 0 ? sampleTime / (2 * squares) * (rules_.walkers > 1 ? points_[k].ownWeight : 1) : 0;
        for (int element = 0; element < layout_.elements(); ++element)
            own.friction.push_back(finest[layout_.element(element)] * scale);
    }
    return own;
}

/// Each walker counts by its weight.
std::vector<double> Histogram::frictionOf(const Findings& sums) const {
    std::vector<double> friction = sums.friction;
    for (std::size_t k = 0; k < friction.size() && rules_.walkers > 1; ++k) {
        const double weight = points_[k / layout_.elements()].weight;
        friction[k] = weight > 0 ? friction[k] / weight : 0;
    }
    return friction;
}

/// Whether 80% of the target has its share of the weight. Points with hardly any target do not count.
bool Histogram::isEquilibrated() const {
    auto targeted = points_ | std::views::filter(isTargeted);
    const double leastTarget = 0.05 / static_cast<double>(std::ranges::distance(targeted));
    double total = 0;
    for (const Point& point : targeted) total += point.weight;
    double margin = 0;
    for (const Point& point : targeted) {
        const bool near = std::abs(point.weight / total / point.target - 1) <= given_.histogramTolerance;
        if (point.target >= leastTarget) margin += point.target * ((near ? 1 : 0) - 0.8);
    }
    return margin > 0;
}

/// In the initial stage the histogram grows only at a covering, for as long as new samples still gain weight by that.
double Histogram::nextHistogramSize(bool covered, double time, std::string& log) {
    const double size = head_.histogramSize;
    const double gain = updateWeight() * localScaling();
    if (head_.inInitialStage == 0) return size + gain;
    if (covered && head_.equilibrates != 0 && isEquilibrated()) {
        head_.equilibrates = 0;
        log += fmt::format("\nawh{}: equilibrated histogram at t = {:g} ps.\n", index_ + 1, time);
    }
    if (!covered || head_.equilibrates != 0 || head_.logSampleWeight < head_.mostLogSampleWeight) return size;
    for (Point& point : points_) point.coveringWeight = 0;
    log += fmt::format("\nawh{}: covering at t = {:g} ps. Decreased the update size.\n", index_ + 1, time);
    const double before = std::exchange(head_.mostLogSampleWeight, head_.logSampleWeight);
    if (head_.logSampleWeight - std::log(given_.growthFactor / (1 + gain / size)) > before)
        return size * given_.growthFactor;
    head_.inInitialStage = 0;
    log += fmt::format("\nawh{}: out of the initial stage at t = {:g}.\n", index_ + 1, time);
    return size;
}

void Histogram::learn(Point& point, double weight, double newSize) const {
    const double expected = updateWeight() * point.target;
    point.freeEnergy -= std::log((point.referenceWeight + weight) / (point.referenceWeight + expected));
    point.referenceWeight += (given_.target == Target::localBoltzmann ? weight : expected) * localScaling();
    point.referenceWeight *= newSize / (head_.histogramSize + updateWeight() * localScaling());
    point.logPmf += std::log(newSize / (head_.histogramSize + updateWeight()));
    if (!(std::abs(point.freeEnergy) <= mostFreeEnergy))
        throw Error(fmt::format(
            "The free energy of awh{} spans more than 700 kT. Narrow its range, or lower its error-init.", index_ + 1));
}

void Histogram::catchUp(Point& point, std::int64_t count) const {
    if (!isTargeted(point) || count == 0) return;
    for (; count > 0; --count) learn(point, 0, head_.histogramSize + (head_.inInitialStage != 0 ? 0 : updateWeight()));
    point.bias = point.freeEnergy + std::log(point.target);
}

/// sqrt(det friction) over its mean, within limits that widen as a point gains weight.
std::vector<double> Histogram::metricFactors(const std::vector<double>& friction) const {
    std::vector<double> factors(grid_.points);
    for (int k = 0; k < grid_.points && !friction.empty(); ++k) factors[k] = volumeOf(friction, k, layout_);
    const double mean = std::reduce(factors.begin(), factors.end()) /
                        static_cast<double>(grid_.points - std::ranges::count(factors, 0.));
    for (int k = 0; k < grid_.points; ++k) {
        const double least = 1 / std::clamp(points_[k].weight, 1., given_.metricLimit);
        factors[k] = factors[k] > 0 ? std::clamp(factors[k] / mean, least, given_.metricLimit) : 1;
    }
    return factors;
}

void Histogram::retarget(const std::vector<double>& friction) {
    const double cutOff = leastFreeEnergy() + given_.cutOff / model_.constants.kT;
    const auto shapeAt = [&](const Point& point) {
        switch (given_.target) {
            case Target::cutOff: return 1 / (1 + std::exp(point.freeEnergy - cutOff));
            case Target::boltzmann: return std::exp(-given_.betaScaling * point.freeEnergy);
            case Target::localBoltzmann: return point.referenceWeight;
            default: return 1.;
        }
    };
    const std::vector<double> factors = metricFactors(friction);
    double sum = 0;
    for (int k = 0; k < grid_.points; ++k)
        sum += points_[k].target =
            shapeAt(points_[k]) * factors[k] * (rules_.userTarget.empty() ? 1 : rules_.userTarget[k]);
    for (Point& point : points_) point.target /= sum;
}

std::string Histogram::update(std::int64_t step, const Findings& sums) {
    const double biasBefore = convolvedBias(head_.values);
    const bool byMetric = given_.scalesByMetric && head_.inInitialStage == 0;
    bool drifted = false;
    for (int k = 0; k < grid_.points; ++k) {
        Point& point = points_[k];
        point.weight += sums.weights[k];
        point.visits += sums.visits[k];
        point.newWeight = point.newVisits = 0;
        if (!sums.histogram.empty()) point.logPmf = std::log(sums.histogram[k] / rules_.walkers);
        drifted = drifted || (sums.weights[k] > 0 && std::abs(point.freeEnergy) > mostFreeEnergy / 2);
    }
    std::string log;
    const bool covered = !sums.covered.empty() && std::ranges::min(sums.covered) > 0;
    const double newSize = nextHistogramSize(
        covered, model_.constants.startTime + model_.constants.timeStep * static_cast<double>(step), log);
    for (int k = 0; k < grid_.points; ++k) {
        if (isTargeted(points_[k])) learn(points_[k], sums.weights[k], newSize);
    }
    head_.logSampleWeight -= std::log(newSize / (head_.histogramSize + updateWeight() * localScaling()));
    head_.histogramSize = newSize;
    head_.updates += 1;

    const double shift = drifted ? leastFreeEnergy() : 0;
    for (Point& point : points_ | std::views::filter(isTargeted)) {
        point.freeEnergy -= shift;
        point.logPmf += shift;
    }
    if (given_.target != Target::constant || byMetric) retarget(byMetric ? frictionOf(sums) : std::vector<double>{});
    for (Point& point : points_) point.bias = isTargeted(point) ? point.freeEnergy + std::log(point.target) : noBias;
    if (model_.constants.convolved)
        head_.energyOffset += model_.constants.kT * (convolvedBias(head_.values) - biasBefore);
    return log;
}

std::vector<std::vector<float>> Histogram::output(const Findings& sums) const {
    std::vector<std::vector<float>> parts(1);
    enum class Form : std::uint8_t { plain, aboveLeast, overMean };
    const auto add = [&](Form form, const auto& valueOf) {
        std::vector<double> values(grid_.points);
        double least = HUGE_VAL;
        for (int k = 0; k < grid_.points; ++k) {
            values[k] = valueOf(k);
            if (isTargeted(points_[k])) least = std::min(least, values[k]);
        }
        const double mean = std::reduce(values.begin(), values.end()) / grid_.points;
        for (int k = 0; k < grid_.points; ++k) {
            if (form == Form::aboveLeast) values[k] = isTargeted(points_[k]) ? values[k] - least : 0;
            if (form == Form::overMean && mean > 0) values[k] /= mean;
        }
        parts.emplace_back(values.begin(), values.end());
    };
    const auto placeOf = [&](int k) { return grid_.valuesAt(grid_.indicesOf(k)); };
    for (int d = 0; d < grid_.dimensions; ++d)
        add(Form::plain, [&](int k) { return placeOf(k).at(d) / rules_.units.at(d); });
    add(Form::aboveLeast, [&](int k) { return -points_[k].logPmf; });
    add(Form::aboveLeast, [&](int k) { return convolvedBias(placeOf(k)); });
    for (const auto member : {&Point::visits, &Point::weight, &Point::target})
        add(Form::overMean, [&](int k) { return points_[k].*member; });
    const std::vector<double> friction = frictionOf(sums);
    add(Form::overMean, [&](int k) { return volumeOf(friction, k, layout_); });
    for (int element = 0; element < layout_.elements(); ++element)
        add(Form::plain, [&](int k) { return points_[k].weight > 0 ? friction[k * layout_.elements() + element] : 0; });
    const double error =
        given_.initialError / model_.constants.kT * std::sqrt(rules_.firstHistogramSize / head_.histogramSize);
    parts[0] = {static_cast<float>(parts.size()), static_cast<float>(error), static_cast<float>(head_.logSampleWeight)};
    return parts;
}

}  // namespace wavemd::awh
