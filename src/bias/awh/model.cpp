#include "bias/awh/model.hpp"

#include <fmt/core.h>

#include <cstring>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "md/model/units.hpp"
#include "pull/records.hpp"

namespace wavemd::awh {
namespace {

constexpr double mostPoints = 1e7;

void require(bool holds, const std::string& name, const char* what) {
    if (!holds) throw Error(fmt::format("{} {}.", name, what));
}

double lengthOf(double start, double end, double period) { return end < start ? end - start + period : end - start; }

/// The points are at most sigma = sqrt(kT / k) apart, and a whole number of their spacings makes a period.
Axis pullAxis(const DimensionSettings& given, double unit, double kT, const std::string& name) {
    Axis axis{.coordinate = given.coordinate,
              .origin = given.start * unit,
              .period = given.period * unit,
              .forceConstant = given.forceConstant};
    const double length = lengthOf(axis.origin, given.end * unit, axis.period);
    require(given.forceConstant > 0 && length > 0 && axis.period >= 0, name,
            "needs a force constant and a length above 0");
    const double gaps = std::ceil(length * std::sqrt(given.forceConstant / kT));
    const double inPeriod = std::ceil(axis.period / length * gaps);
    require(std::max(gaps, inPeriod) < mostPoints, name, "would have over 10 million points. Lower its force constant");
    axis.pointsInPeriod = static_cast<int>(inPeriod);
    axis.spacing = inPeriod > 0 ? axis.period / inPeriod : length / gaps;
    axis.points = static_cast<int>(inPeriod > 0 ? std::min(std::round(length / axis.spacing) + 1, inPeriod) : gaps + 1);
    return axis;
}

class Builder {
public:
    Builder(Model& model, const pull::Settings& pulling)
        : model_(model), pulling_(pulling), taken_(pulling.coordinates.size()) {}

    void addBias(const BiasSettings& given) {
        const std::string name = fmt::format("awh{}", model_.biases.size() + 1);
        require(!given.dimensions.empty() && given.dimensions.size() <= mostDimensions, name,
                "must have 1 to 4 dimensions");
        require(given.initialError > 0 && given.growthFactor > 1 && given.metricLimit >= 1, name,
                "needs an error-init above 0, and a growth factor and a limit of its metric above 1");
        Bias& bias =
            model_.biases.emplace_back(Bias{.firstPoint = model_.pointCount, .firstFriction = model_.frictionCount});
        Rules& rules = model_.rules.emplace_back(Rules{given});
        for (const DimensionSettings& dimension : given.dimensions)
            addDimension(bias, rules, dimension, fmt::format("{}-dim{}", name, bias.grid.dimensions + 1));
        const double numbers = static_cast<double>(bias.grid.points) * FrictionLayout{bias.grid.dimensions}.perPoint();
        require(model_.frictionCount + numbers < std::numeric_limits<int>::max(), name,
                "has too many points. Lower its force constants");
        model_.pointCount += bias.grid.points;
        model_.frictionCount += static_cast<int>(numbers);
        model_.mostNeighbours = std::max(model_.mostNeighbours, bias.grid.neighbours);
    }

    void requireAllTaken() const {
        for (std::size_t k = 0; k < taken_.size(); ++k) {
            require(taken_[k] || pulling_.coordinates[k].potential != pull::Potential::external,
                    fmt::format("pull-coord{}", k + 1), "has an external potential, but no AWH bias uses it");
        }
    }

private:
    double takeCoordinate(int index, const std::string& name) {
        require(index >= 0 && index < std::ssize(taken_) && !taken_[index] &&
                    pulling_.coordinates[index].potential == pull::Potential::external,
                name, "needs a pull coordinate of its own, with the type external-potential");
        taken_[index] = true;
        const pull::Geometry geometry = pulling_.coordinates[index].geometry;
        require(geometry != pull::Geometry::directionPeriodic, name, "cannot use the geometry direction-periodic");
        return pull::isAngle(geometry) ? md::radiansPerDegree : 1;
    }

    Axis lambdaAxis(const DimensionSettings& given, const std::string& name) {
        const auto states = static_cast<int>(model_.lambdaStates.size());
        require(states > 1 && given.start == 0 && given.end == states - 1 && !std::exchange(hasLambda_, true), name,
                "must be the only lambda dimension, and span all lambda states");
        require(!model_.settings.convolved, name, "is lambda, which needs awh-potential = umbrella");
        return {.isLambda = true, .points = states};
    }

    void addDimension(Bias& bias, Rules& rules, const DimensionSettings& given, const std::string& name) {
        const double kT = model_.constants.kT;
        const int d = bias.grid.dimensions++;
        const double unit = rules.units.at(d) = given.isLambda ? 1 : takeCoordinate(given.coordinate, name);
        const Axis& axis = bias.grid.axes.at(d) =
            given.isLambda ? lambdaAxis(given, name) : pullAxis(given, unit, kT, name);
        require(static_cast<double>(bias.grid.points) * axis.points <= mostPoints, name,
                "would make over 10 million points. Lower the force constants");
        require(given.diffusion > 0 && given.coverDiameter >= 0, name,
                "needs a diffusion above 0, and no negative cover-diameter");
        bias.grid.points *= axis.points;
        bias.grid.neighbours *= axis.width();
        bias.samplesOnHost |= given.isLambda;
        rules.start.at(d) = axis.nearest(given.initial * unit);
        rules.coverRadii.at(d) =
            static_cast<int>(std::min<double>(std::round(given.coverDiameter * unit / 2 / axis.spacing), axis.points));

        // The error is taken to fall as sqrt(crossing time / time).
        const double length = given.isLambda ? 1 : lengthOf(axis.origin, given.end * unit, axis.period);
        const double crossings =
            length * length / (2 * given.diffusion) / (model_.constants.sampleInterval * model_.constants.timeStep);
        rules.firstHistogramSize =
            std::max(rules.firstHistogramSize, crossings / std::pow(rules.given.initialError / kT, 2));
        const int samplesToCover = given.isLambda
                                       ? axis.points
                                       : static_cast<int>(std::ceil(length * std::sqrt(given.forceConstant / kT))) + 1;
        rules.updatesPerCoverCheck =
            std::max(rules.updatesPerCoverCheck, samplesToCover / model_.settings.samplesPerUpdate);
    }

    Model& model_;
    const pull::Settings& pulling_;
    std::vector<bool> taken_;
    bool hasLambda_ = false;
};

/// The even grid that the rows list, with its last axis running fastest.
Grid gridOfRows(const Grid& like, const Values& units, const std::vector<std::vector<double>>& rows) {
    Grid grid{.dimensions = like.dimensions};
    for (int d = like.dimensions - 1; d >= 0; --d) {
        Axis& axis = grid.axes.at(d) = {.origin = rows.front()[d] * units.at(d), .period = like.axes.at(d).period};
        for (std::size_t row = grid.points; row < rows.size() && rows[row][d] != rows.front()[d]; row += grid.points)
            ++axis.points;
        axis.spacing = lengthOf(axis.origin, rows.back()[d] * units.at(d), axis.period) / std::max(axis.points - 1, 1);
        axis.pointsInPeriod =
            axis.spacing > 0 ? static_cast<int>(std::min(std::round(axis.period / axis.spacing), mostPoints)) : 0;
        grid.points *= axis.points;
    }
    return grid;
}

template <class T>
void copyFront(std::span<const double>& numbers, std::vector<T>& to) {
    const std::size_t count = to.size() * sizeof(T) / sizeof(double);
    std::memcpy(static_cast<void*>(to.data()), numbers.first(count).data(), count * sizeof(double));
    numbers = numbers.subspan(count);
}

}  // namespace

Model makeModel(const Settings& settings, const pull::Settings& pulling, const md::Settings& run) {
    const double temperature = run.thermostat.ensembleTemperature;
    require(run.thermostat.ensemble == md::EnsembleTemperature::constant && temperature > 0, "AWH",
            "needs a constant temperature");
    require(!run.minimises() && run.firstStep >= 0, "AWH", "needs dynamics, from step 0 or later");
    require(settings.sampleInterval > 0 && settings.samplesPerUpdate > 0 && !settings.biases.empty(), "AWH",
            "needs a bias, and an awh-nstsample and an awh-nsamples-update above 0");
    Model model{.settings = settings,
                .constants = {md::boltzmann * temperature, run.startTime, run.timeStep, settings.seed,
                              settings.sampleInterval, settings.convolved},
                .lambdaStates = run.alchemy.perturbs() ? run.alchemy.states : std::vector<md::Lambdas>{}};
    Builder builder(model, pulling);
    for (const BiasSettings& bias : settings.biases) builder.addBias(bias);
    builder.requireAllTaken();
    return model;
}

void takeUserData(Model& model, int bias, const std::vector<std::vector<double>>& rows, const std::string& name) {
    constexpr double mostPmf = 700;  // its exponential is a double
    const Grid& grid = model.biases.at(bias).grid;
    Rules& rules = model.rules.at(bias);
    const std::size_t pmf = grid.dimensions;
    require(rows.size() > 1 && (rows[0].size() == pmf + 2 || rows[0].size() > pmf + 4), name,
            "needs two or more rows with the coordinates, the PMF, and the target in the next or in the fourth column "
            "after it");
    const std::size_t target = rows[0].size() == pmf + 2 ? pmf + 1 : pmf + 4;
    const Grid listed = gridOfRows(grid, rules.units, rows);
    require(listed.points == std::ssize(rows), name,
            "must list a whole grid, with its last coordinate running fastest");
    for (int point = 0; point < grid.points; ++point) {
        const Values values = grid.valuesAt(grid.indicesOf(point));
        for (int d = 0; d < grid.dimensions; ++d)
            require(listed.axes.at(d).spacing > 0 && listed.axes.at(d).covers(values.at(d)), name,
                    "does not cover the whole range of its bias, in rising order");
        const std::vector<double>& row = rows[listed.pointAt(listed.nearest(values))];
        require(std::abs(row[pmf]) <= mostPmf && row[target] >= 0, name,
                "has a PMF beyond 700 kT, or a negative target");
        rules.userPmf.push_back(row[pmf]);
        rules.userTarget.push_back(row[target]);
    }
    require(std::ranges::max(rules.userTarget) > 0, name, "has a target of 0 throughout");
}

State::State(const Model& model) : heads(model.biases.size()), points(model.pointCount), friction(model.frictionCount) {
    for (const Bias& bias : model.biases) {
        const FrictionLayout at{bias.grid.dimensions};
        for (int level = 0; level < bias.grid.points * FrictionLayout::levels; ++level) {
            const int first = bias.firstFriction + level * at.perLevel();
            friction[first + FrictionLayout::length] =
                std::ldexp(model.constants.sampleInterval * model.constants.timeStep, level % FrictionLayout::levels);
            friction[first + FrictionLayout::block] = -1;
        }
    }
}

State::State(const Model& model, std::span<const double> numbers)
    : heads(model.biases.size()), points(model.pointCount), friction(model.frictionCount) {
    copyFront(numbers, heads);
    copyFront(numbers, points);
    copyFront(numbers, friction);
}

std::vector<double> State::numbers() const {
    std::vector<double> all((heads.size() * sizeof(Head) + points.size() * sizeof(Point)) / sizeof(double));
    std::memcpy(all.data(), heads.data(), heads.size() * sizeof(Head));
    std::memcpy(&all[heads.size() * sizeof(Head) / sizeof(double)], points.data(), points.size() * sizeof(Point));
    all.insert(all.end(), friction.begin(), friction.end());
    return all;
}

}  // namespace wavemd::awh
